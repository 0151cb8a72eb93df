//! The `slake` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    slake_cli::main(std::env::args_os()).into()
}
