//! The classifiers' precision and recall.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use generica::mine::training::{Classifier, Example, Heads, Seen};
use generica::mine::{EncoderMiner, Markup, MineOptions, Mined, Miner};
use generica::models::{Models, Precision, Role};
use generica::records::{ReadOptions, Reader};

use super::sitent::{self, Document};
use super::{Data, Training, genil, labelled_sentences, last_candidate, opening, states};

const FOLDS: usize = 5;
const TARGET_RECALL: f64 = 0.75;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub data: Data,
    /// Report on the held-out data, instead of the data that is tuned on
    #[arg(long)]
    pub test: bool,
}

/// The probabilities that the lexical classifier and the encoder give, and the label.
type Rated = ([f64; 2], bool);

fn rate(classifier: &Classifier, heads: &Heads, example: &Example) -> [f64; 2] {
    let lexical = classifier.log_odds(&example.features);
    [lexical, heads.of_clause(&example.states, lexical)].map(|odds| 1.0 / (1.0 + (-odds).exp()))
}

pub fn run(args: &Args) -> Result<()> {
    let (data, reader) = (&args.data.data, states::Reader::new()?);
    println!(
        "P, R and F1 at the default threshold, then P at recall {TARGET_RECALL}: lexical | encoder"
    );
    if args.test {
        return test(data, &reader);
    }
    let training = Training::read(data, &reader)?;
    let fit = |fold| {
        let (classifier, head) = training.fit(|document| document % FOLDS != fold);
        (classifier, Heads::new(head, Vec::new()))
    };
    let fitted: Vec<_> = (0..FOLDS).map(fit).collect();
    let rate = |document: usize, example: &Example| {
        let (classifier, heads) = &fitted[document % FOLDS];
        rate(classifier, heads, example)
    };
    print_sitent(&training.sitent, &rate);
    let short = training.short.iter().zip(training.sitent.len()..);
    print(
        "short sentences",
        short.map(|(it, at)| (rate(at, &it.0), it.1)).collect(),
    );
    Ok(())
}

fn test(data: &Path, reader: &states::Reader) -> Result<()> {
    let rate = |example: &Example| rate(Classifier::embedded(), Heads::embedded(), example);
    let documents = sitent::read(data, "test", reader)?;
    print_sitent(&documents, &|_, example| rate(example));

    let short = labelled_sentences("eval/mining-sentences.csv")?;
    let prose = documents.iter().map(|it| opening(&it.text)).cycle();
    let texts: Vec<_> = prose.zip(short.iter().map(|it| &*it.0)).collect();
    let examples = reader.see(&texts)?.into_iter().map(last_candidate);
    let rated = examples.map(|example| example.map_or([0.0; 2], |it| rate(&it)));
    print(
        "short sentences",
        rated.zip(short.iter().map(|it| it.1)).collect(),
    );

    let miner = Miner::new(&MineOptions::default())?;
    let encoder = Models::new(None)?.encoder(Role::Classify.default_model(false), &mut drop)?;
    let accurate = EncoderMiner::new(miner.clone(), encoder, Precision::Exact);
    let mut rated = Vec::new();
    let held_out = genil::read(data)?.1;
    for sentences in held_out.chunks(64) {
        let passages = sentences
            .iter()
            .map(|it| miner.passages("", &it.text, Markup::Text).remove(0));
        let passages: Vec<_> = passages.collect();
        let rows = accurate.mine_passages(&Vec::from_iter(&passages))?;
        for ((sentence, passage), rows) in sentences.iter().zip(&passages).zip(rows) {
            let surest = |rows: Vec<Mined>| {
                let people = rows.into_iter().filter(|row| row.people);
                people.map(|row| row.confidence).fold(0.0, f64::max)
            };
            rated.push((
                [miner.mine_passage(passage), rows].map(surest),
                sentence.generalises,
            ));
        }
    }
    print("GeniL, rows about people", rated);
    let texts: Vec<_> = held_out.iter().map(|it| ("", &*it.text)).collect();
    let surest = |seen: Vec<Seen>| {
        let odds = seen
            .iter()
            .map(|it| Heads::embedded().of_sentence(&it.states));
        odds.fold(f64::NEG_INFINITY, f64::max)
    };
    let odds = reader.see(&texts)?.into_iter().map(surest);
    let mut rated: Vec<_> = odds
        .zip(&held_out)
        .map(|(odds, it)| ([odds; 2], it.generalises))
        .collect();
    println!(
        "GeniL, the head alone: precision {:.2} at recall 0.5",
        precision_at(0.5, &mut rated, 1)
    );

    let (mut rows, mut kept) = (0, 0);
    for record in Reader::open(&data.join("congen/sentences.csv"), &ReadOptions::default())? {
        rows += 1;
        kept += usize::from(!miner.mine(record?.text(), Markup::Text).is_empty());
    }
    println!("ConGen: of {rows} sentences, {kept} are kept");
    Ok(())
}

fn print_sitent(documents: &[Document], rate: &dyn Fn(usize, &Example) -> [f64; 2]) {
    let mut groups = BTreeMap::<String, Vec<Rated>>::new();
    let mut add = |name: &str, rated| groups.entry(name.into()).or_default().push(rated);
    for (number, document) in documents.iter().enumerate() {
        for clause in &document.clauses {
            let Some(label) = clause.is_generic() else {
                continue;
            };
            let example = document.example_for(clause);
            let rated = example.map_or([0.0; 2], |it| rate(number, it));
            let form = example
                .and_then(|it| it.row.as_ref())
                .map(|it| it.form.name());
            let genre = document.genre.split('/').next().unwrap_or_default();
            add("all clauses", (rated, label));
            add(&format!("genre {genre}"), (rated, label));
            add(&format!("form {}", form.unwrap_or("none")), (rated, label));
            add(
                "all clauses, as rows",
                (form.map_or([0.0; 2], |_| rated), label),
            );
        }
        for (example, label) in document.labelled().filter(|it| it.0.row.is_some()) {
            add("candidates", (rate(number, example), label));
            if example.is_main_plural {
                add("candidates, main plural", (rate(number, example), label));
            }
        }
    }
    for (name, rated) in groups {
        print(&name, rated);
    }
}

fn count_generics(rated: &[Rated]) -> f64 {
    rated.iter().filter(|each| each.1).count() as f64
}

/// Also sorts `rated` by that classifier, the surest first.
fn precision_at(recall: f64, rated: &mut [Rated], classifier: usize) -> f64 {
    rated.sort_by(|a, b| b.0[classifier].total_cmp(&a.0[classifier]));
    let needed = (recall * count_generics(rated)).ceil();
    let mut generics = (1..).zip(rated).filter(|(_, each)| each.1);
    let last = generics.nth((needed as usize).saturating_sub(1));
    needed / last.map_or(f64::NAN, |(rank, _)| f64::from(rank))
}

fn print(name: &str, mut rated: Vec<Rated>) {
    let all = count_generics(&rated);
    print!("{name:26} {all:4} of {:5}", rated.len());
    for classifier in 0..2 {
        let at_target = precision_at(TARGET_RECALL, &mut rated, classifier);
        let threshold = MineOptions::default().min_confidence;
        let kept = rated.partition_point(|each| each.0[classifier] >= threshold);
        let right = count_generics(&rated[..kept]);
        let (precision, recall) = (right / kept as f64, right / all);
        let f1 = 2.0 * right / (kept as f64 + all);
        print!(" | {precision:.2} {recall:.2} {f1:.2}  {at_target:.2}");
    }
    println!();
}
