//! The paper's few-shot baseline (its sections 5.4 and D.2), on any model and with examples of our own.

use generica_english::inflect;

use super::topic::{Claim, Topic};
use super::{Exemplar, Exemplifier, Source, Template, served};
use crate::Result;
use crate::decode::{self, Constraints, DecodeOptions, Strategy};

const SAMPLES: usize = 5;

/// Three generics, each with an exemplar of `template`.
#[rustfmt::skip]
fn examples(template: Template) -> [(&'static str, &'static str); 3] {
let tennis = "Tennis is played on grass.";
let pigs = "Pigs eat vegetables.";
let flutes = "A flute is made of metal.";
    match template {
        Template::T1 => [(tennis, "tennis is played on clay."), (pigs, "pigs eat insects."), (flutes, "a flute can be made of wood.")],
        Template::T2 => [(tennis, "indoor tennis is played on carpet."), (pigs, "wild pigs eat worms."), (flutes, "a folk flute can be made of cane.")],
        Template::T3 => [(tennis, "tennis is not played on tall grass."), (pigs, "pigs do not eat wild parsnips."), (flutes, "a flute is not made of lead.")],
        Template::T4 => [(tennis, "table tennis is not played on grass."), (pigs, "newborn pigs do not eat vegetables."), (flutes, "a bone flute is not made of metal.")],
        Template::T5 => [(tennis, "lawn tennis is played on grass."), (pigs, "farm pigs eat vegetables."), (flutes, "a concert flute is made of metal.")],
        Template::T6 => [(tennis, "tennis is played on ryegrass."), (pigs, "pigs eat turnips."), (flutes, "a flute is made of silver.")],
        Template::T7 => [(tennis, "lawn tennis is played on mown grass."), (pigs, "pet pigs eat carrots."), (flutes, "a student flute is made of nickel.")],
    }
}

fn prompt(template: Template, generic: &str) -> String {
    let connective = if template.is_exception() {
        "But also"
    } else {
        "For example,"
    };
    let lines: String = examples(template)
        .iter()
        .map(|(generic, exemplar)| format!("{generic} {connective} {exemplar}\n"))
        .collect();
    format!("{lines}{generic} {connective}")
}

impl Exemplifier<'_> {
    /// Nothing makes the model follow its template, so an exemplar's template is only the one asked for.
    pub(super) fn few_shot(
        &mut self,
        topic: &mut Topic,
        on_stage: &mut dyn FnMut(&str),
    ) -> Result<Vec<Exemplar>> {
        on_stage("Sampling exemplars");
        if let Some(served) = self.served() {
            let writer = served.name();
            topic.notes.push(format!(
                "{writer} wrote the exemplars; the discriminators rated them here"
            ));
        }
        let prompts = topic
            .templates
            .iter()
            .map(|&template| prompt(template, &topic.generic()));
        let mut exemplars = Vec::new();
        for (&template, samples) in topic
            .templates
            .iter()
            .zip(self.sampled_sentences(prompts.collect())?)
        {
            for sample in samples
                .into_iter()
                .filter(|sample| sample.contains(char::is_alphabetic))
            {
                let exemplar = topic.exemplar(
                    &Claim {
                        template,
                        subject: None,
                        property: None,
                    },
                    inflect::capitalise(sample.trim()),
                    0.0,
                );
                exemplars.push(Exemplar {
                    source: Source::Lm,
                    ..exemplar
                });
            }
        }
        self.rate_validity(topic, exemplars)
    }

    /// For each prompt, the samples that finish its sentence.
    fn sampled_sentences(&self, prompts: Vec<String>) -> Result<Vec<Vec<String>>> {
        let options = DecodeOptions {
            strategy: Strategy::Sample,
            results: SAMPLES,
            top_p: 1.0,
            temperature: 0.8,
            seed: self.options.seed,
            ..DecodeOptions::default()
        };
        if let Some(served) = self.served() {
            let finished =
                |lines: &Vec<_>| lines.iter().filter_map(served::first_sentence).collect();
            return Ok(served
                .lines(&prompts, &options)?
                .iter()
                .map(finished)
                .collect());
        }
        let prompts: Vec<_> = prompts
            .iter()
            .map(|prompt| (prompt, Constraints::default()))
            .collect();
        let mut sentences = Vec::new();
        for samples in decode::complete(self.score.model(), self.precision, &prompts, &options)? {
            let finished = samples?.into_iter().filter(|sample| sample.finished);
            sentences.push(finished.map(|sample| sample.text).collect());
        }
        Ok(sentences)
    }
}
