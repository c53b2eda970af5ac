//! The `warpc` command. All of it but its allocator is in the library.

mod small_blocks;

#[global_allocator]
static ALLOCATOR: small_blocks::SmallBlocks = small_blocks::SmallBlocks;

fn main() -> std::process::ExitCode {
    small_blocks::claim_pool();
    warpc::command_main()
}
