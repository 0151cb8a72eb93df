//! The table of results. Rows are printed as they come, so its columns have fixed widths.

/// What a figure should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    /// It is there to explain other figures.
    None,
}

pub fn head() {
    columns("", "figure", "target", "", "from");
}

/// One figure, its verdict, and the measurements that it came from.
pub fn row(label: &str, figure: f64, unit: &str, target: Target, detail: &str) {
    let verdict = |met| if met { "ok" } else { "MISSED" };
    let (target, verdict) = match target {
        Target::AtLeast(least) => (format!(">= {least}{unit}"), verdict(figure >= least)),
        Target::AtMost(most) => (format!("<= {most}{unit}"), verdict(figure <= most)),
        Target::None => ("none".into(), ""),
    };
    let decimals = if figure < 100.0 { 2 } else { 0 };
    columns(label, &format!("{figure:.decimals$}{unit}"), &target, verdict, detail);
}

/// A row without a figure.
pub fn remark(label: &str, text: &str) {
    columns(label, "-", "", "", text);
}

fn columns(label: &str, figure: &str, target: &str, verdict: &str, detail: &str) {
    println!("  {label:<26}{figure:>9}  {target:<11}{verdict:<7}{detail}");
}
