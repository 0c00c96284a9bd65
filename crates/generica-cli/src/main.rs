//! The `generica` command.

fn main() -> std::process::ExitCode {
    generica_cli::run(std::env::args_os()).into()
}
