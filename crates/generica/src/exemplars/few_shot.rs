//! The paper's few-shot baseline (its sections 5.4 and D.2), on any local model and with examples of our own.

use generica_english::inflect;

use super::topic::{Claim, Topic};
use super::{Exemplar, Exemplifier, Source, Template};
use crate::Result;
use crate::decode::{self, Constraints, DecodeOptions, Strategy};

const SAMPLES: usize = 5;

/// Three generics, each with an exemplar of `template`.
#[rustfmt::skip]
fn examples(template: Template) -> [(&'static str, &'static str); 3] {
    let (tennis, pigs, flutes) = ("Tennis is played on grass.", "Pigs eat vegetables.", "A flute is made of metal.");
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
        let options = DecodeOptions {
            strategy: Strategy::Sample,
            results: SAMPLES,
            top_p: 1.0,
            temperature: 0.8,
            seed: self.options.seed,
            ..DecodeOptions::default()
        };
        let prompts: Vec<_> = topic
            .templates
            .iter()
            .map(|&template| (prompt(template, &topic.generic()), Constraints::default()))
            .collect();
        let mut exemplars = Vec::new();
        for (&template, samples) in topic.templates.iter().zip(decode::complete(
            self.score.model(),
            self.precision,
            &prompts,
            &options,
        )?) {
            for sample in samples?
                .into_iter()
                .filter(|sample| sample.finished && sample.text.contains(char::is_alphabetic))
            {
                let exemplar = topic.exemplar(
                    &Claim {
                        template,
                        subject: None,
                        property: None,
                    },
                    inflect::capitalise(sample.text.trim()),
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
}
