//! The verdict first, then what bears it out, and strength last.

use generica::Explanation;
use generica::workbench::{Explain, Input, Quantify, Workbench};
use generica_tables::records::Record;

use super::{Drawing, View, exemplars, members, prevalence, quantification};

impl View for Explain {
    type Answer = Explanation;

    fn card(&self, record: &Record, answer: &Explanation) -> String {
        let verdict = |ruling| prevalence::card(ruling, answer.prevalence.as_ref());
        // Only a generic whose exemplars were looked for has a logical form.
        let was_searched = answer.exemplars.logical_form.is_some();
        let parts = [
            answer.ruling.as_ref().map(verdict),
            (answer.members.as_ref()).map(|it| members::card(it, answer.prevalence)),
            was_searched.then(|| exemplars::card(&self.exemplars, record, &answer.exemplars)),
            answer.quantification.as_ref().map(quantification::card),
        ];
        parts.into_iter().flatten().collect()
    }

    fn foretaste(&self, bench: &Workbench, sentences: &[String]) -> Option<Drawing> {
        let mut request = Quantify::default();
        (request.recipe, request.scoring) = (self.exemplars.recipe, self.scoring.clone());
        // Whatever fails here is reported when the explanation meets it.
        let strengths = bench.run(&request, Input::Texts(sentences.into())).ok()?;
        let scored = sentences.iter().zip(strengths);
        let scored = scored.filter_map(|(text, strength)| Some((text.clone(), strength.answer?)));
        let scored = Some(Vec::from_iter(scored)).filter(|scored| !scored.is_empty())?;
        Some(Box::new(move || {
            let cards = (scored.iter())
                .map(|(text, strength)| super::title(text) + &quantification::card(strength));
            let cards = Vec::from_iter(cards).join("\n");
            format!("\n{cards}\nThe verdict and the exemplars need the next model.")
        }))
    }
}
