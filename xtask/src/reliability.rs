//! Whether confidence means what it says.

const EDGES: [f64; 7] = [0.0, 0.2, 0.5, 0.65, 0.8, 0.9, 1.0];

/// Prints, for bands of confidence, how often an exemplar was right.
pub fn print(rated: Vec<(f64, bool)>) {
    println!("| Confidence | Exemplars | Mean confidence | Right |\n|---|---|---|---|");
    for band in EDGES.windows(2) {
        let inside: Vec<_> = rated
            .iter()
            .filter(|(confidence, _)| (band[0]..band[1]).contains(&confidence.min(0.999)))
            .collect();
        if !inside.is_empty() {
            let count = inside.len() as f64;
            let mean = inside.iter().map(|(confidence, _)| confidence).sum::<f64>() / count;
            let right = inside.iter().filter(|(_, is_right)| *is_right).count() as f64 / count;
            println!(
                "| {:.2}–{:.2} | {count} | {mean:.2} | {right:.2} |",
                band[0], band[1]
            );
        }
    }
}
