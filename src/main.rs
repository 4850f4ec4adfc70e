//! The `dimex` command.

fn main() -> std::process::ExitCode {
    dimex::cli::main(&[])
}
