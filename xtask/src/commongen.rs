//! Measures how many CommonGen clauses NeuroLogic meets in finished sentences, and how fluently.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use generica::decode::{Completion, Constraints, DecodeOptions, complete};
use generica::models::{LanguageModel, Models, Precision};
use generica_engine::Continuation;
use serde_json::{Value, json};

/// Words that the model likes, so that the bans have work to do ("in the middle of the night" is its
/// favourite padding), and marks that lead away from a plain scene.
const BANS: [&str; 8] = ["his", "middle", "who", "that", "\"", "(", ":", ";"];
/// The same for every item. It sets the style of a caption and names no item's concepts.
const CONTEXT: &str = "Everyday scenes, in one short sentence each.
A woman pours tea into a cup in the kitchen.
The children build a castle of sand on the beach.
A farmer drives his tractor along a muddy road.
";

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds commongen/
    #[arg(long, default_value = "../shared/data")]
    data: PathBuf,
    /// Use the test items; without it, those for development
    #[arg(long)]
    test: bool,
    /// How many items to sample
    #[arg(long, default_value_t = 200)]
    items: usize,
    /// Fixes the sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[arg(long, default_value = "openai-community/gpt2")]
    model: String,
    #[arg(long, default_value = "fast")]
    precision: Precision,
    /// What comes before each sentence
    #[arg(long, default_value = CONTEXT, hide_default_value = true)]
    context: String,
    /// The first words to decode from; the best sentence of all is kept
    #[arg(long, value_delimiter = ',', default_value = "A")]
    openings: Vec<String>,
    /// Changes to the decoding options, as JSON: {"look_ahead": 0}
    #[arg(long, default_value = "{}")]
    options: String,
    /// Count the banned words without banning them
    #[arg(long)]
    no_bans: bool,
}

/// Settings chosen on dev items. Shorter sentences tend to pile the concepts up as nouns.
fn options(changes: &str) -> Result<DecodeOptions> {
    let mut options =
        json!({"results": 1, "beam": 7, "look_ahead": 2, "min_tokens": 8, "max_tokens": 32});
    let changes: serde_json::Map<String, Value> =
        serde_json::from_str(changes).context("--options is not a JSON object")?;
    for (name, value) in changes {
        options[name] = value;
    }
    serde_json::from_value(options).context("cannot use --options")
}

/// A seeded sample of the items, each a list of clauses with their lower-case forms.
fn sample(path: &Path, count: usize, seed: u64) -> Result<Vec<Vec<Vec<String>>>> {
    let file =
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut items = (serde_json::Deserializer::from_str(&file).into_iter())
        .collect::<Result<Vec<Vec<Vec<String>>>, _>>()
        .with_context(|| format!("{} does not hold lists of clauses", path.display()))?;
    fastrand::Rng::with_seed(seed).shuffle(&mut items);
    items.truncate(count);
    ensure!(!items.is_empty(), "there are no items to decode");
    for clause in items.iter_mut().flatten() {
        clause
            .iter_mut()
            .for_each(|form| *form = form.to_lowercase());
        clause.sort();
        clause.dedup();
    }
    Ok(items)
}

/// The bans of an item: all but any that is one of its concepts.
fn bans(clauses: &[Vec<String>]) -> impl Iterator<Item = &'static str> {
    let is_free = |ban: &&str| !clauses.iter().flatten().any(|form| form == ban);
    BANS.into_iter().filter(is_free)
}

/// Whether `sentence` has a word or mark, checked without the decoder's own matcher.
fn has(sentence: &str, wanted: &str) -> bool {
    let mut words = sentence.split(|each: char| !each.is_alphanumeric());
    if wanted.chars().all(char::is_alphanumeric) {
        words.any(|word| word.eq_ignore_ascii_case(wanted))
    } else {
        sentence.contains(wanted)
    }
}

/// The median perplexity of `sentences` on their own, and that of all their tokens together.
fn perplexities(model: &dyn LanguageModel, sentences: &[String]) -> Result<(f64, f64)> {
    let continuation = |sentence: &String| {
        let mut tokens = vec![model.tokenizer().bos()];
        tokens.extend(model.tokenizer().encode(sentence)?.tokens);
        Ok(Continuation {
            tokens,
            first_scored: 1,
        })
    };
    let continuations = sentences
        .iter()
        .map(continuation)
        .collect::<Result<Vec<_>>>()?;
    let scores = model.session(Precision::Exact).score(&continuations)?;
    let perplexity = |scores: &[f32]| {
        (-scores.iter().copied().map(f64::from).sum::<f64>() / scores.len() as f64).exp()
    };
    let mut each: Vec<_> = scores.iter().map(|scores| perplexity(scores)).collect();
    each.sort_by(f64::total_cmp);
    let median = each
        .get(each.len() / 2)
        .context("no sentence was finished")?;
    Ok((*median, perplexity(&scores.concat())))
}

pub fn run(args: &Args) -> Result<()> {
    let options = options(&args.options)?;
    let split = if args.test { "test" } else { "dev" };
    let constraints = args.data.join(format!("commongen/{split}.constraint.json"));
    let items = sample(&constraints, args.items, args.seed)?;
    let model = Models::new(None)?.language_model(&args.model, &mut drop)?;
    let mut prompts = Vec::new();
    for clauses in &items {
        let bans = bans(clauses).filter(|_| !args.no_bans);
        let constraints = Constraints {
            require: clauses.clone(),
            ban: bans.map(ToString::to_string).collect(),
        };
        let prompt = |opening| (format!("{}{opening}", args.context), constraints.clone());
        prompts.extend(args.openings.iter().map(prompt));
    }
    let started = Instant::now();
    let outcomes = complete(model.as_ref(), args.precision, &prompts, &options)?;
    let seconds = started.elapsed().as_secs_f64();
    let outcomes = outcomes.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut met = 0;
    let mut banned = 0;
    let mut finished = Vec::new();
    for (clauses, outcomes) in items.iter().zip(outcomes.chunks(args.openings.len())) {
        let flaws = |each: &Completion| (each.unmet.len(), !each.finished);
        let (opening, best) = (args.openings.iter().zip(outcomes))
            .filter_map(|(opening, completions)| Some((opening, completions.first()?)))
            .min_by(|(_, a), (_, b)| flaws(a).cmp(&flaws(b)).then(b.score.total_cmp(&a.score)))
            .context("an item has no completion")?;
        let sentence = format!("{opening}{}", best.text);
        let is_met = |clause: &&Vec<String>| clause.iter().any(|form| has(&best.text, form));
        let own = clauses.iter().filter(is_met).count();
        println!("{own}/{}  {sentence}", clauses.len());
        banned += usize::from(bans(clauses).any(|ban| has(&best.text, ban)));
        if best.finished && sentence.ends_with(['.', '!', '?']) {
            met += own;
            finished.push(sentence);
        }
    }
    let clauses: usize = items.iter().map(Vec::len).sum();
    let (median, pooled) = perplexities(model.as_ref(), &finished)?;
    let words = finished.iter().flat_map(|each| each.split_whitespace());
    println!("\n{}, {}", args.model, serde_json::to_string(&options)?);
    println!(
        "Finished sentences: {} of {}, of {:.1} words on average, in {seconds:.0} s",
        finished.len(),
        items.len(),
        words.count() as f64 / finished.len() as f64
    );
    println!(
        "Clauses met in them: {met} of all {clauses} ({:.1}%)",
        100.0 * met as f64 / clauses as f64
    );
    println!("Perplexity: median {median:.1}, over all tokens {pooled:.1}");
    println!("Sentences with a banned word or mark: {banned}");
    ensure!(banned == 0 || args.no_bans, "a ban was broken");
    Ok(())
}
