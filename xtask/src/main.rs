//! Rebuilds embedded assets and runs benchmarks.

mod bench;
mod commongen;
mod confidence;
mod discriminators;
mod english;
mod exemplars;
mod knowledge;
mod mining;
mod reliability;
mod scaling;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Print, as rows to label, what the default recipe would check for some generics
    ExemplarCandidates(confidence::Proposal),
    /// Refit the regressions behind an exemplar's confidence
    Confidence(confidence::Fit),
    /// Score the output of `generica exemplars` on labelled generics
    MeasureExemplars(exemplars::Args),
    /// Time Generica against minicons, tuned PyTorch and the CPU's peak, and check that answers agree
    Bench(bench::Args),
    /// Account for the time of whole commands, stage by stage, and race them against another build
    BenchCommands(bench::commands::Args),
    /// Rebuild the WordNet index and glosses
    Wordnet(english::WordnetSource),
    /// Retrain the tagger (after the WordNet index, if that changed)
    Tagger(english::Data),
    /// Retrain the dependency parser (after the WordNet index, if that changed)
    Parser(english::Data),
    /// Measure the tagger and parser on UD English-EWT
    MeasureSyntax(english::Measurement),
    /// Measure how often a generic's property is found
    MeasureProperties(english::Measurement),
    /// Show how each line of standard input is parsed and rephrased
    ShowFrames,
    /// Refit the embedded discriminator heads
    Discriminators(discriminators::Data),
    /// Measure the discriminators on the paper's test sets and rated outputs
    MeasureDiscriminators(discriminators::Measurement),
    /// Measure constrained decoding on CommonGen
    Commongen(commongen::Args),
    #[command(flatten)]
    Scaling(scaling::Task),
    #[command(flatten)]
    Knowledge(knowledge::Task),
    #[command(flatten)]
    Mining(mining::Task),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::ExemplarCandidates(args) => confidence::propose(&args),
        Task::Confidence(args) => confidence::fit(&args),
        Task::MeasureExemplars(args) => exemplars::measure(&args),
        Task::Bench(args) => bench::run(&args),
        Task::BenchCommands(args) => bench::commands::run(&args),
        Task::Wordnet(source) => english::build_wordnet(&source),
        Task::Tagger(data) => english::train_tagger(&data),
        Task::Parser(data) => english::train_parser(&data),
        Task::MeasureSyntax(options) => english::measure_syntax(&options),
        Task::MeasureProperties(options) => english::measure_properties(&options),
        Task::Mining(task) => mining::run(&task),
        Task::Knowledge(task) => knowledge::run(&task),
        Task::Scaling(task) => scaling::run(&task),
        Task::ShowFrames => english::show_frames(),
        Task::Discriminators(data) => discriminators::build(&data),
        Task::MeasureDiscriminators(options) => discriminators::measure(&options),
        Task::Commongen(args) => commongen::run(&args),
    }
}
