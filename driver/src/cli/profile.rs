//! Prints the simulator's profile, as a table for each kernel.

use std::fmt::Write;
use std::path::Path;

use warpc_sim::KernelProfile;

use crate::files::Files;

const SOURCE_WIDTH: usize = 60;

pub fn render(profiles: &[KernelProfile], files: &Files) -> String {
    profiles.iter().map(|kernel| table(kernel, files)).collect()
}

fn table(kernel: &KernelProfile, files: &Files) -> String {
    let places: Vec<String> = kernel.lines.keys().map(|(file, line)| format!("{file}:{line}")).collect();
    let width = places.iter().map(|place| place.chars().count()).fold("line".len(), usize::max);

    let plural = if kernel.launches == 1 { "" } else { "es" };
    let mut text = format!("profile of `{}`, {} launch{plural}\n", kernel.name, kernel.launches);
    let _ =
        writeln!(text, "{:width$}  instructions  lane utilisation  sectors/request  bank conflicts  source", "line");

    for (((file, line), counts), place) in kernel.lines.iter().zip(places) {
        let instructions = counts.instructions;
        let utilisation = format!("{:.0}%", 100.0 * counts.active_lanes as f64 / (32 * instructions) as f64);
        let sectors = match counts.global_requests {
            0 => "-".to_owned(),
            requests => format!("{:.1}", counts.global_sectors as f64 / requests as f64),
        };
        let conflicts = match counts.shared_requests {
            0 => "-".to_owned(),
            _ => counts.bank_conflicts.to_string(),
        };
        let source = files.read_text(Path::new(file)).unwrap_or_default();
        let source = source.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default().trim();
        let _ = writeln!(
            text,
            "{place:width$}  {instructions:12}  {utilisation:>16}  {sectors:>15}  {conflicts:>14}  \
             {source:.SOURCE_WIDTH$}"
        );
    }
    text + "\n"
}
