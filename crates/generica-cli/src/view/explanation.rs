//! The verdict first, then what bears it out, and strength last.

use generica::Explanation;
use generica::workbench::Explain;
use generica_tables::records::Record;

use super::{View, exemplars, prevalence, quantification};

impl View for Explain {
    type Answer = Explanation;

    fn card(&self, record: &Record, answer: &Explanation) -> String {
        let verdict = |ruling| prevalence::card(ruling, answer.prevalence.as_ref());
        // Only a generic whose exemplars were looked for has a logical form.
        let was_searched = answer.exemplars.logical_form.is_some();
        let parts = [
            answer.ruling.as_ref().map(verdict),
            was_searched.then(|| exemplars::card(&self.exemplars, record, &answer.exemplars)),
            answer.quantification.as_ref().map(quantification::card),
        ];
        parts.into_iter().flatten().collect()
    }
}
