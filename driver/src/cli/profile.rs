//! Prints the simulator's profile, as a table for each kernel.

use std::fmt::Write;
use std::path::Path;

use warpc_sim::KernelProfile;

use crate::files::Files;

const SOURCE_WIDTH: usize = 60;

pub fn render(profiles: &[KernelProfile], files: &Files) -> String {
    let mut text = String::new();
    for kernel in profiles {
        let plural = if kernel.launches == 1 { "" } else { "es" };
        let _ = writeln!(text, "profile of `{}`, {} launch{plural}", kernel.name, kernel.launches);
        let places: Vec<String> = kernel.lines.keys().map(|(file, line)| format!("{file}:{line}")).collect();
        let width = places.iter().map(|place| place.chars().count()).fold(4, usize::max);
        let _ = writeln!(
            text,
            "{:width$}  instructions  lane utilisation  sectors/request  bank conflicts  source",
            "line"
        );
        for (((file, line), counts), place) in kernel.lines.iter().zip(places) {
            let utilisation = format!("{:.0}%", 100.0 * counts.active_lanes as f64 / (32 * counts.instructions) as f64);
            let when = |requests: u64, figure: String| if requests > 0 { figure } else { "-".to_owned() };
            let per_request = counts.global_sectors as f64 / counts.global_requests as f64;
            let sectors = when(counts.global_requests, format!("{per_request:.1}"));
            let conflicts = when(counts.shared_requests, counts.bank_conflicts.to_string());
            let source = files.read_text(Path::new(file)).unwrap_or_default();
            let source = source.lines().nth(*line as usize - 1).unwrap_or_default().trim();
            let instructions = counts.instructions;
            let _ = writeln!(
                text,
                "{place:width$}  {instructions:12}  {utilisation:>16}  {sectors:>15}  {conflicts:>14}  \
                 {source:.SOURCE_WIDTH$}"
            );
        }
        text.push('\n');
    }
    text
}
