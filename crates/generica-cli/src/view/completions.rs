//! Completions, a line each.

use console::style;
use generica::decode::Completion;
use generica::workbench::{Complete, Completions, Computed};
use generica_tables::records::Record;

use super::{View, printable};

impl View for Complete {
    type Answer = Computed<Completions>;

    fn card(&self, _: &Record, answer: &Self::Answer) -> String {
        answer.completions.iter().map(line).collect()
    }
}

fn line(completion: &Completion) -> String {
    let unmet = completion.unmet.iter();
    let mut flaws: Vec<_> = unmet
        .map(|each| format!("lacks {}", each.join(" or ")))
        .collect();
    if !completion.finished {
        flaws.push("cut off".into());
    }
    let remark = if flaws.is_empty() {
        String::new()
    } else {
        format!(
            "  {}",
            style(printable(&format!("({})", flaws.join("; ")))).yellow()
        )
    };
    let score = style(format!("{:7.2}", completion.score)).dim();
    format!("{score}  …{}{remark}\n", printable(&completion.text))
}
