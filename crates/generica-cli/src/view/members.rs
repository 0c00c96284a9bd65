//! The verdicts on a kind's members, as a chart or as lines of a table.

use console::{measure_text_width, style};
use generica::prevalence::{Member, Members, Prevalence, Verdict};

use super::prevalence::percent;
use super::{bar, cell, heading, printable, sentence_cell};

const BAR_WIDTH: usize = 24;
const WIDEST_NAME: usize = 32;

/// By falling prevalence, with what is no member last.
fn sorted(members: &Members) -> Vec<&Member> {
    let key = |it: &Member| (it.is_member != Some(false), it.prevalence.unwrap_or(-1.0));
    let mut sorted = Vec::from_iter(&members.members);
    sorted.sort_by(|a, b| key(b).partial_cmp(&key(a)).expect("shares are numbers"));
    sorted
}

fn verdict(member: &Member) -> String {
    let name = cell(member.verdict.map_or("refused", Verdict::name), 7);
    let name = match member.verdict {
        Some(Verdict::Holds) => style(name).green(),
        Some(Verdict::Fails) => style(name).red(),
        _ => style(name).yellow(),
    };
    name.to_string()
}

fn remark(member: &Member) -> String {
    let remark = match (member.is_member, member.verdict) {
        (Some(false), _) => "not a member",
        (None, Some(_)) => "perhaps not a member",
        _ => return String::new(),
    };
    style(remark).dim().to_string()
}

/// `whole` is the prevalence in the kind itself.
pub fn card(members: &Members, whole: Option<Prevalence>) -> String {
    let widths = members
        .members
        .iter()
        .map(|it| measure_text_width(&printable(&it.name)));
    let width = widths.max().unwrap_or_default().min(WIDEST_NAME);
    let mut card = heading("Members", "whether it holds of each, and of how many");
    for member in sorted(members) {
        let share = member
            .prevalence
            .map(|share| format!("{} {:>4}", bar(share, BAR_WIDTH), percent(share)));
        let (name, share) = (cell(&member.name, width), share.unwrap_or_default());
        card += format!(
            "    {name}  {} {share}  {}",
            verdict(member),
            remark(member)
        )
        .trim_end();
        card.push('\n');
    }
    if let Some(kinds) = members.share_of_kinds.filter(|_| members.members.len() > 1) {
        let individuals = whole.map(|it| format!("; of {} of individuals", percent(it.prevalence)));
        card += &format!(
            "    True of {} of these kinds{}\n",
            percent(kinds),
            individuals.unwrap_or_default()
        );
    }
    card
}

/// To stand under their generic's line.
pub fn table_lines(members: &Members) -> String {
    let line = |member: &Member| {
        let name = sentence_cell(&format!("  {}", member.name));
        let share = member.prevalence.map(percent).unwrap_or_default();
        let line = format!(
            "{name} {}  {share:>10}  {}",
            verdict(member),
            remark(member)
        );
        format!("{}\n", line.trim_end())
    };
    sorted(members).into_iter().map(line).collect()
}
