//! `generica models`

use std::io::Write;

use anyhow::{Context, Result};
use console::style;
use generica::models::{Models, Role};
use indicatif::DecimalBytes;

use crate::view::cell;
use crate::{progress, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the default models and the cached ones (the default action)
    List,
    /// Fetch models ahead of time; with none named, those that `explain` uses
    Download {
        /// Hugging Face ids, or ID@REVISION
        #[arg(value_name = "MODEL")]
        models: Vec<String>,
        /// Fetch the small set
        #[arg(long, conflicts_with = "models")]
        small: bool,
    },
    /// Delete models from the cache, which other programs may share
    Remove {
        /// Hugging Face ids
        #[arg(value_name = "MODEL", required = true)]
        models: Vec<String>,
    },
    /// Delete what was computed from models to start faster; the models stay
    Clean,
}

pub fn run(args: &Args) -> Result<()> {
    match &args.action {
        None | Some(Action::List) => list(&Models::new(None)?),
        Some(Action::Download { models, small }) if models.is_empty() => {
            download([Role::Score, Role::Rank].map(|role| role.default_model(*small)))
        }
        Some(Action::Download { models, .. }) => download(models.iter().map(String::as_str)),
        Some(Action::Remove { models }) => models.iter().try_for_each(|name| {
            let models = Models::new(None)?;
            let freed = clear(&models, Some(name))? + models.hub().remove(name)?;
            progress::report(&format!("Removed {name} ({})", DecimalBytes(freed)));
            Ok(())
        }),
        Some(Action::Clean) => {
            let freed = DecimalBytes(clear(&Models::new(None)?, None)?);
            progress::report(&format!("Removed {freed} that was computed from models"));
            Ok(())
        }
    }
}

fn clear(models: &Models, name: Option<&str>) -> Result<u64> {
    models.computed().map_or(Ok(0), |cache| {
        (cache.clear(name)).with_context(|| format!("cannot empty {}", cache.folder().display()))
    })
}

fn download<'a>(specs: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let models = Models::new(None)?;
    for spec in specs {
        // Refuse, before fetching its weights, a model that could do no job here.
        models
            .download_size(spec, Role::Nli)
            .or_else(|_| models.download_size(spec, Role::Score))?;
        models
            .hub()
            .locate(spec, &mut progress::download_reporter())?;
        progress::report(&format!("{spec} is ready"));
    }
    Ok(())
}

/// The default model of `role`, without the revision that it may be pinned to.
fn default_name(role: Role, small: bool) -> &'static str {
    role.default_model(small)
        .split('@')
        .next()
        .unwrap_or_default()
}

fn job(role: Role) -> &'static str {
    match role {
        Role::Score => "scores",
        Role::Rank => "knows what is true",
        Role::Nli => "judges",
        Role::Infill => "fills in subtypes",
        Role::Guard => "guards other models",
        Role::Classify => "finds generalisations",
        _ => "generates (--recipe paper)",
    }
}

fn list(models: &Models) -> Result<()> {
    let hub = models.hub();
    let cached = hub.cached_models()?;
    let mut names: Vec<&str> = Vec::new();
    let defaults = [false, true]
        .into_iter()
        .flat_map(|small| Role::ALL.iter().map(move |&role| default_name(role, small)));
    for name in defaults.chain(cached.iter().map(|model| model.name.as_str())) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let width = names
        .iter()
        .map(|name| name.len())
        .max()
        .unwrap_or_default();
    let mut screen = terminal::output();
    let line = |name: &str, state: &str, revision: &str, jobs: &str| {
        format!("{}  {state:>14}  {revision:8.8}  {jobs}", cell(name, width))
    };
    let header = line("model", "on disk", "revision", "by default it");
    terminal::show(|| format!("{}\n", style(&header).bold()))?;
    for name in names {
        let model = cached.iter().find(|model| model.name == name);
        let state = match model {
            Some(model) if model.complete => DecimalBytes(model.bytes).to_string(),
            Some(_) => "incomplete".into(),
            None => "not downloaded".into(),
        };
        let describe =
            |&role: &Role| match [false, true].map(|small| default_name(role, small) == name) {
                [true, _] => Some(job(role).to_owned()),
                [false, true] => Some(format!("{} (--small)", job(role))),
                [false, false] => None,
            };
        let jobs: Vec<_> = Role::ALL.iter().filter_map(describe).collect();
        let revision = model
            .and_then(|model| model.revision.as_deref())
            .unwrap_or_default();
        writeln!(
            screen,
            "{}",
            line(name, &state, revision, &jobs.join("; ")).trim_end()
        )?;
    }
    writeln!(screen, "\nCache: {}", hub.cache_folder()?.display())?;
    if let Some(cache) = models.computed().filter(|cache| cache.bytes() > 0) {
        let (bytes, folder) = (DecimalBytes(cache.bytes()), cache.folder().display());
        writeln!(
            screen,
            "Computed from them: {bytes} in {folder}; `generica models clean` deletes it"
        )?;
    }
    Ok(())
}
