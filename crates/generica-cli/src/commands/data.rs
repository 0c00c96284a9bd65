//! `generica data`

use std::io::Write;

use anyhow::Result;
use console::style;
use generica::data::{DataSet, DataStore, InstallEvent};
use generica::models::Models;
use indicatif::DecimalBytes;

use crate::{progress, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the data sets, and which are installed (the default action)
    List,
    /// Download a data set, and print where its files are
    #[command(alias = "install")]
    Download {
        /// The data set, such as congen
        #[arg(value_name = "NAME", value_parser = DataSet::named)]
        set: &'static DataSet,
        /// Take it from this folder, file or address, in place of the official one
        #[arg(long, value_name = "PATH|URL")]
        from: Option<String>,
    },
    /// Delete a data set
    Remove {
        /// The data set
        #[arg(value_name = "NAME", value_parser = DataSet::named)]
        set: &'static DataSet,
    },
}

pub fn run(args: &Args) -> Result<()> {
    let store = DataStore::from_env()?;
    match &args.action {
        None | Some(Action::List) => list(&store),
        Some(Action::Download { set, from }) => download(&store, set, from.as_deref()),
        Some(Action::Remove { set }) => {
            progress::report(&format!(
                "Removed {} ({})",
                set.name,
                DecimalBytes(store.remove(set)?)
            ));
            Ok(())
        }
    }
}

fn list(store: &DataStore) -> Result<()> {
    for set in DataSet::ALL {
        let (state, next) = match store.installed_bytes(set) {
            Some(bytes) => (
                format!("installed, {}", DecimalBytes(bytes)),
                store.example(set),
            ),
            None => (
                "not installed".into(),
                format!("generica data download {}", set.name),
            ),
        };
        terminal::show(|| {
            format!(
                "{} ({state})\n  {}\n  {}; {}\n  $ {next}\n\n",
                style(set.name).bold(),
                set.description,
                set.credit,
                set.licence
            )
        })?;
    }
    Ok(writeln!(
        terminal::output(),
        "Folder: {}",
        store.folder().display()
    )?)
}

fn download(store: &DataStore, set: &DataSet, source: Option<&str>) -> Result<()> {
    let mut show_download = progress::download_reporter();
    let mut indexing = None;
    let bytes = store.install(
        set,
        source,
        Models::new(None)?.hub(),
        &mut |event| match event {
            InstallEvent::Download(event) => show_download(event),
            InstallEvent::Indexing {
                done_bytes,
                total_bytes,
            } => {
                let message = format!("Indexing: {}%", 100 * done_bytes / total_bytes.max(1));
                indexing
                    .get_or_insert_with(|| progress::activity("Indexing"))
                    .set_message(message);
            }
            _ => {}
        },
    )?;
    drop(indexing);
    progress::report(&format!(
        "Installed {} ({}). {}; {}",
        set.name,
        DecimalBytes(bytes),
        set.credit,
        set.licence
    ));
    for file in store.files(set) {
        writeln!(terminal::output(), "{}", file.display())?;
    }
    progress::report(&format!("To use it: {}", store.example(set)));
    Ok(())
}
