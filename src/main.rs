fn main() -> std::process::ExitCode {
    binade::main()
}
