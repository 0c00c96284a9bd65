//! Who gets a seat. No work is run: a turn lasts until the test ends it.

use generica::workbench::{Command, Options, Workbench};
use generica_tables::records::OutputFormat;
use serde_json::{Value, json};

use super::*;
use crate::memory::Memory;

const SHORT: &str = "Owls fly";

fn long() -> String {
    SHORT.repeat(LIGHT_BYTES)
}

/// `kind` makes the options differ.
fn enter(turns: &Turns, command: &str, kind: usize, text: &str) {
    let options = json!({"context_column": format!("column {kind}")});
    let options = Options::new(options.as_object().unwrap().clone());
    let call = Call::new(
        Command::named(command).unwrap(),
        options,
        &Workbench::default(),
    )
    .unwrap();
    let row: Value = json!({"text": text, format!("column {kind}"): ""});
    let input = generica::workbench::Input::Json(vec![row.to_string()]);
    let units = call.open(input).unwrap().map(Result::unwrap).collect();
    let memory = Arc::new(Memory::new(0));
    drop(turns.enter(Job::new(
        call,
        units,
        OutputFormat::Json,
        Arc::default(),
        memory,
    )));
}

/// Begins every turn that can begin, and gives the seat and the requests of each.
fn begin_all(turns: &Turns) -> Vec<(usize, Vec<Contender>)> {
    let next = || (0..SEATS).find_map(|seat| Some((seat, turns.state().begin(seat)?)));
    std::iter::from_fn(next).collect()
}

fn age(turns: &Turns, seat: usize, by: Duration) {
    turns.state().seats[seat].turn.as_mut().unwrap().began -= by;
}

#[test]
fn heavy_requests_leave_seats_for_light_ones_and_go_round() {
    let turns = Turns::default();
    (0..10).for_each(|kind| enter(&turns, "quantify", kind, &long()));
    let mut begun = begin_all(&turns);
    assert_eq!(begun.len(), HEAVY_SEATS);
    (10..20).for_each(|kind| enter(&turns, "explain", kind, SHORT));
    assert_eq!(begin_all(&turns).len(), DEAR_SEATS - HEAVY_SEATS);
    enter(&turns, "parse", 0, SHORT);
    assert_eq!(begin_all(&turns).len(), 1);

    let (seat, unfinished) = begun.remove(0);
    turns.end(seat, true, unfinished);
    let next = &begin_all(&turns)[0].1[0];
    assert_eq!(
        next.job.call.options()["context_column"],
        format!("column {HEAVY_SEATS}")
    );
}

#[test]
fn only_light_requests_for_a_quick_command_share_a_batch() {
    for (command, text, sharing) in [
        ("quantify", SHORT, 3),
        ("quantify", &long(), 1),
        ("explain", SHORT, 1),
    ] {
        let turns = Turns::default();
        for text in [text, SHORT, SHORT] {
            enter(&turns, command, 0, text);
        }
        assert_eq!(begin_all(&turns)[0].1.len(), sharing, "{command}");
    }
}

#[test]
fn a_worker_is_used_again_unless_it_stays_busy() {
    let turns = Turns::default();
    enter(&turns, "quantify", 0, &long());
    let busy = begin_all(&turns)[0].0;
    age(&turns, busy, PATIENCE);
    enter(&turns, "quantify", 0, SHORT);
    assert!(begin_all(&turns).is_empty(), "its model is still loading");
    turns.note_worker(busy);
    let second = begin_all(&turns)[0].0;
    turns.note_worker(second);
    turns.end(second, true, Vec::new());
    enter(&turns, "parse", 0, SHORT);
    enter(&turns, "quantify", 0, SHORT);
    assert_eq!(begin_all(&turns)[1].0, second);
}

#[test]
fn a_turn_that_proves_heavy_is_stopped_only_if_the_heavy_seats_are_full() {
    let turns = Turns::default();
    (0..DEAR_SEATS).for_each(|kind| enter(&turns, "explain", kind, SHORT));
    let mut begun = begin_all(&turns);
    let go_on = |(seat, _): &(usize, _)| {
        age(&turns, *seat, LIGHT_TIME);
        turns.give_way(*seat, || false)
    };
    assert_eq!(
        Vec::from_iter(begun.iter().map(go_on)),
        [true, true, true, true, false]
    );
    let (seat, mut stopped) = begun.pop().unwrap();
    stopped[0].served += LIGHT_TIME;
    turns.end(seat, false, stopped);
    assert!(begin_all(&turns).is_empty());
    turns.end(begun[0].0, true, Vec::new());
    assert_eq!(begin_all(&turns).len(), 1);
}

#[test]
fn a_heavy_turn_gives_way_to_a_light_one_and_not_the_other_way_round() {
    let turns = Turns::default();
    enter(&turns, "quantify", 0, &long());
    enter(&turns, "parse", 0, SHORT);
    let would_pause = |(seat, _): &(usize, _)| {
        let was_asked = std::cell::Cell::new(false);
        turns.give_way(*seat, || was_asked.replace(true));
        was_asked.get()
    };
    assert_eq!(
        Vec::from_iter(begin_all(&turns).iter().map(would_pause)),
        [true, false]
    );
}
