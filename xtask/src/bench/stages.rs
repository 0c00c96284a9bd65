//! Where a command's time goes: each model's passes, stage by stage.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::Result;
use generica::workbench::{Input, Progress, Request, Workbench};
use generica_engine::testing::{Expense, take_expenses};

/// Until a row names a stage: the verdict, or all the work of a command that names none.
const FIRST_STAGE: &str = "From the start";

struct Line {
    stage: String,
    passes: usize,
    sum: Expense,
}

struct Account {
    stage: String,
    lines: Vec<Line>,
}

impl Account {
    /// Books the passes since the last call.
    fn settle(&mut self) {
        for expense in take_expenses() {
            let is_alike = |line: &&mut Line| {
                (&line.stage, &line.sum.model, line.sum.task)
                    == (&self.stage, &expense.model, expense.task)
            };
            match self.lines.iter_mut().find(is_alike) {
                Some(line) => {
                    line.passes += 1;
                    line.sum.token_layers += expense.token_layers;
                    line.sum.seconds += expense.seconds;
                }
                None => self.lines.push(Line {
                    stage: self.stage.clone(),
                    passes: 1,
                    sum: expense,
                }),
            }
        }
    }
}

/// Runs `request` on each input in turn, and prints the mean cost of one of the `items` in them.
pub fn report(
    bench: &Workbench,
    request: &impl Request,
    inputs: Vec<Input>,
    items: usize,
    title: &str,
) -> Result<()> {
    let account = Arc::new(Mutex::new(Account {
        stage: String::new(),
        lines: Vec::new(),
    }));
    let enter = {
        let account = account.clone();
        move |stage: &str| {
            let mut account = account.lock().expect("no thread panics with the account");
            account.settle();
            // A stage opens with the verdict.
            account.stage = stage.rsplit(". ").next().unwrap_or(stage).into();
        }
    };
    let on_stage = enter.clone();
    let bench = bench.clone().reporting(move |progress| {
        if let Progress::Stage(stage) = progress {
            on_stage(stage);
        }
    });
    take_expenses();
    let started = Instant::now();
    for input in inputs {
        enter(FIRST_STAGE);
        bench.run(request, input)?;
    }
    enter(FIRST_STAGE);
    let whole = started.elapsed().as_secs_f64();

    let each = |total: f64| total / items as f64;
    println!(
        "\n{title}\n  {:<28}{:<24}{:>8}{:>17}{:>9}",
        "stage", "model", "passes", "tokens × layers", "seconds"
    );
    let lines = &account
        .lock()
        .expect("no thread panics with the account")
        .lines;
    for Line { stage, passes, sum } in lines {
        let model = sum.model.rsplit('/').next().unwrap_or_default();
        println!(
            "  {stage:<28}{:<24}{:>8.1}{:>17.0}{:>9.2}",
            format!("{model} {}", sum.task),
            each(*passes as f64),
            each(sum.token_layers as f64),
            each(sum.seconds)
        );
    }
    let in_models: f64 = lines.iter().map(|line| line.sum.seconds).sum();
    println!(
        "  {:<77}{:>9.2}",
        "Outside the models",
        each(whole - in_models)
    );
    println!("  {:<77}{:>9.2}", "In all", each(whole));
    Ok(())
}
