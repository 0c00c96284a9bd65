//! Draws a table as a grid of panels on one scale. An estimate without an interval is not plotted.

use indexmap::{IndexMap, IndexSet};
use maud::{Markup, html};

use super::svg::{self, Anchor, FAINT, GRID, INK, LINE, Scale, line, text, width};
use super::{Cell, Chart, Panel, Table};

const MARGIN: f64 = 10.0;
const GAP: f64 = 18.0;
/// Panels stand side by side up to this width.
const PAGE: f64 = 960.0;
const LONGEST_LABEL: f64 = 330.0;

/// A panel's drawing, without its title.
struct Drawn {
    content: Markup,
    width: f64,
    height: f64,
    /// Where the plot begins, to the right of the labels.
    left: f64,
}

struct Figure<'t> {
    table: &'t Table,
    series: IndexSet<&'t str>,
    scale: Scale,
    /// The width of the longest name of a row.
    labels: f64,
}

pub(super) fn draw(table: &Table) -> Option<Markup> {
    let chart = table.chart?;
    let panels = table.panels();
    let plotted = table
        .estimates
        .iter()
        .filter_map(|cell| cell.estimate.interval());
    let published = table
        .estimates
        .iter()
        .filter_map(|cell| cell.published.map(|each| (each.low, each.high)));
    let values = plotted.chain(published).flat_map(|(low, high)| [low, high]);
    let rows = panels.iter().flat_map(|panel| panel.rows.keys());
    let figure = Figure {
        table,
        series: table.series(),
        scale: Scale::around(values.map(|value| value * table.unit.scale())),
        labels: rows
            .map(|row| width(row).min(LONGEST_LABEL))
            .fold(0.0, f64::max),
    };
    let drawn: Vec<_> = panels
        .iter()
        .map(|panel| match chart {
            Chart::Points => figure.points(panel),
            Chart::Lines => figure.lines(panel),
            Chart::Matrix => figure.matrix(panel),
        })
        .collect();

    // Bold letters are wider.
    let bold = |title: &str| 1.1 * width(title);
    let titles: Vec<_> = panels
        .iter()
        .map(|panel| svg::shorten(&panel.title, 1.3 * LONGEST_LABEL))
        .collect();
    let widths = drawn
        .iter()
        .zip(&titles)
        .map(|(panel, title)| panel.width.max(panel.left + bold(title)));
    let step = widths.fold(0.0, f64::max) + GAP;
    let fitting = ((PAGE / step) as usize).clamp(1, drawn.len());
    let across = drawn.len().div_ceil(drawn.len().div_ceil(fitting));
    let mut whole = across as f64 * step - GAP;
    let mut parts = Vec::new();
    let mut top = MARGIN;
    if chart != Chart::Matrix {
        let (legend, legend_width, height) = figure.legend(whole);
        parts.push(svg::placed((MARGIN, top), legend));
        (whole, top) = (whole.max(legend_width), top + height + 8.0);
    }
    let title_height = if titles[0].is_empty() {
        0.0
    } else {
        LINE + 4.0
    };
    for (row, titles) in drawn.chunks(across).zip(titles.chunks(across)) {
        for (column, (panel, title)) in row.iter().zip(titles).enumerate() {
            let left = MARGIN + column as f64 * step;
            if !title.is_empty() {
                parts.push(html! { g font-weight="bold" { (text(title, (left + panel.left, top + LINE / 2.0), Anchor::Start, INK)) } });
            }
            parts.push(svg::placed(
                (left, top + title_height),
                panel.content.clone(),
            ));
        }
        top += title_height + row.iter().map(|panel| panel.height).fold(0.0, f64::max) + GAP;
    }
    let size = (whole + 2.0 * MARGIN, top - GAP + MARGIN);
    Some(svg::document(
        &table.title,
        size,
        html! { @for part in parts { (part) } },
    ))
}

impl Figure<'_> {
    fn place(&self, value: f64) -> f64 {
        self.scale.place(value * self.table.unit.scale())
    }

    /// In as many lines as it needs to fit `room`; with its width and height.
    fn legend(&self, room: f64) -> (Markup, f64, f64) {
        let centre = (6.0, 0.0);
        let entry = |(index, name): (usize, &&str)| {
            (
                svg::marker(index, centre),
                svg::shorten(name, LONGEST_LABEL),
            )
        };
        let mut entries: Vec<_> = self.series.iter().enumerate().map(entry).collect();
        if self
            .table
            .estimates
            .iter()
            .any(|cell| cell.published.is_some())
        {
            entries.push((svg::published([centre; 2]), "published".into()));
        }
        entries.push((
            line(&[(0.0, 0.0), (12.0, 0.0)], FAINT, 1.6),
            "95% interval".into(),
        ));
        let heading = format!("{}:", self.table.series_dimension());
        let mut parts = vec![text(&heading, (0.0, LINE / 2.0), Anchor::Start, FAINT)];
        let mut x = width(&heading) + 4.0;
        let mut y = LINE / 2.0;
        let mut widest = 0.0_f64;
        for (symbol, name) in entries {
            let length = 16.0 + width(&name);
            if x + length > room {
                (x, y) = (0.0, y + LINE);
            }
            parts.push(svg::placed(
                (x, y),
                html! { (symbol) (text(&name, (16.0, 0.0), Anchor::Start, INK)) },
            ));
            widest = widest.max(x + length);
            x += length + 10.0;
        }
        (
            html! { @for part in parts { (part) } },
            widest,
            y + LINE / 2.0,
        )
    }

    /// A cell's interval, point and published figure; `at` places a value.
    fn estimate(&self, cell: &Cell, series: usize, at: impl Fn(f64) -> (f64, f64)) -> Markup {
        html! {
            @if let (Some(value), Some((low, high))) = (cell.estimate.value, cell.estimate.interval()) {
                (line(&[at(low), at(high)], svg::colour(series), 1.6))
                (svg::marker(series, at(value)))
            }
            @if let Some(published) = cell.published {
                (svg::published([at(published.low), at(published.high)]))
            }
        }
    }

    fn points(&self, panel: &Panel<'_>) -> Drawn {
        const SLOT: f64 = 13.0;
        let label = svg::shorten(&self.table.axis_label(), 1.5 * LONGEST_LABEL);
        let left = LINE + 6.0 + self.labels + 10.0;
        let plot = width(&label).max(260.0);
        let name = self.table.row_dimension();
        let rows = panel.rows.len() as f64;
        let band = (self.series.len() as f64 * SLOT + 10.0).max(width(name) / rows);
        let bottom = rows * band;
        let x = |value| left + plot * self.place(value);
        let content = html! {
            @for (value, tick) in self.scale.ticks() {
                @let x = left + plot * self.scale.place(value);
                (line(&[(x, 0.0), (x, bottom + 4.0)], if value == 0.0 { FAINT } else { GRID }, 1.0))
                (text(&tick, (x, bottom + 13.0), Anchor::Middle, INK))
            }
            @for (index, (row, cells)) in panel.rows.iter().enumerate() {
                @let middle = (index as f64 + 0.5) * band;
                (line(&[(left, middle + band / 2.0), (left + plot, middle + band / 2.0)], GRID, 1.0))
                (text(&svg::shorten(row, LONGEST_LABEL), (left - 10.0, middle), Anchor::End, INK))
                @for (series, cell) in self.cells(cells) {
                    @let y = middle + SLOT * (series as f64 - (self.series.len() - 1) as f64 / 2.0);
                    (self.estimate(cell, series, |value| (x(value), y)))
                    @if cell.estimate.interval().is_none() {
                        // On the side that a published figure leaves free.
                        @let is_left = cell.published.is_none_or(|each| self.place(each.low) > 0.5);
                        @let (x, anchor) = if is_left { (left + 6.0, Anchor::Start) } else { (left + plot - 6.0, Anchor::End) };
                        g font-size="10" { (text(cell.excuse(), (x, y), anchor, svg::colour(series))) }
                    }
                }
            }
            (svg::upright_text(name, (LINE / 2.0, bottom / 2.0)))
            (text(&label, (left + plot / 2.0, bottom + 30.0), Anchor::Middle, INK))
        };
        Drawn {
            content,
            width: left + plot + 16.0,
            height: bottom + 38.0,
            left,
        }
    }

    /// A row's cells, each with the number of its series.
    fn cells<'c>(
        &self,
        cells: &'c IndexMap<&str, &'c Cell>,
    ) -> impl Iterator<Item = (usize, &'c Cell)> {
        cells
            .iter()
            .filter_map(|(name, cell)| Some((self.series.get_index_of(name)?, *cell)))
    }

    fn lines(&self, panel: &Panel<'_>) -> Drawn {
        let label = self.table.axis_label();
        let name = self.table.row_dimension();
        let left = LINE + 34.0;
        let plot = width(name).max(170.0);
        let bottom = 6.0 + width(&label).max(160.0);
        let rows: Vec<_> = panel
            .rows
            .iter()
            .filter_map(|(row, cells)| Some((row.parse::<f64>().ok()?, *row, cells)))
            .collect();
        let (first, last) = rows
            .iter()
            .fold((f64::MAX, f64::MIN), |(first, last), row| {
                (first.min(row.0), last.max(row.0))
            });
        let x = |row: f64| {
            left + 12.0
                + (plot - 24.0)
                    * if last > first {
                        (row - first) / (last - first)
                    } else {
                        0.5
                    }
        };
        // Series stand a little apart, so that their intervals do not hide each other.
        let at = |row, series: usize, value| {
            let shift = (series as f64 - (self.series.len() - 1) as f64 / 2.0)
                * 5.0_f64.min(16.0 / self.series.len() as f64);
            (x(row) + shift, bottom - (bottom - 6.0) * self.place(value))
        };
        let mut free = f64::MIN;
        let labelled: Vec<_> = rows
            .iter()
            .filter(|(row, name, _)| {
                let fits = x(*row) - width(name) / 2.0 >= free;
                if fits {
                    free = x(*row) + width(name) / 2.0 + 3.0;
                }
                fits
            })
            .collect();
        let path = |series: usize| {
            let point = |(row, _, cells): &(f64, &str, &IndexMap<&str, &Cell>)| {
                let (_, cell) = self.cells(cells).find(|(own, _)| *own == series)?;
                cell.estimate
                    .interval()
                    .and(cell.estimate.value)
                    .map(|value| at(*row, series, value))
            };
            rows.iter().filter_map(point).collect::<Vec<_>>()
        };
        let paths: Vec<_> = (0..self.series.len()).map(path).collect();
        let content = html! {
            @for (value, tick) in self.scale.ticks() {
                @let y = bottom - (bottom - 6.0) * self.scale.place(value);
                (line(&[(left, y), (left + plot, y)], if value == 0.0 { FAINT } else { GRID }, 1.0))
                (text(&tick, (left - 6.0, y), Anchor::End, INK))
            }
            @for (row, name, _) in labelled {
                (line(&[(x(*row), bottom), (x(*row), bottom + 4.0)], FAINT, 1.0))
                (text(name, (x(*row), bottom + 13.0), Anchor::Middle, INK))
            }
            @for (series, path) in paths.iter().enumerate().filter(|(_, path)| path.len() > 1) {
                (line(path, svg::colour(series), 1.0))
            }
            @for (row, _, cells) in &rows {
                @for (series, cell) in self.cells(cells) { (self.estimate(cell, series, |value| at(*row, series, value))) }
            }
            @if paths.iter().all(Vec::is_empty) {
                (text("too few rows", (left + plot / 2.0, bottom / 2.0), Anchor::Middle, FAINT))
            }
            (svg::upright_text(&label, (LINE / 2.0, 3.0 + bottom / 2.0)))
            (text(name, (left + plot / 2.0, bottom + 30.0), Anchor::Middle, INK))
        };
        Drawn {
            content,
            width: left + plot,
            height: bottom + 38.0,
            left,
        }
    }

    fn matrix(&self, panel: &Panel<'_>) -> Drawn {
        const HEIGHT: f64 = 42.0;
        let names: Vec<_> = self
            .series
            .iter()
            .map(|name| svg::shorten(name, 120.0))
            .collect();
        let across = names
            .iter()
            .map(|name| width(name) + 6.0)
            .fold(58.0, f64::max);
        let label = format!(
            "{}: {}",
            self.table.series_dimension(),
            self.table.axis_label().to_lowercase()
        );
        let left = LINE + 6.0 + self.labels + 6.0;
        let plot = across * names.len() as f64;
        let name = self.table.row_dimension();
        let down = HEIGHT.max(width(name) / panel.rows.len() as f64);
        let bottom = down * panel.rows.len() as f64;
        let content = html! {
            @for (index, (row, cells)) in panel.rows.iter().enumerate() {
                @let y = (index as f64 + 0.5) * down;
                (text(&svg::shorten(row, LONGEST_LABEL), (left - 6.0, y), Anchor::End, INK))
                @for (series, cell) in self.cells(cells) {
                    (svg::placed((left + (series as f64 + 0.5) * across, y), self.tile(cell, (across, down))))
                }
            }
            @for (series, name) in names.iter().enumerate() {
                (text(name, (left + (series as f64 + 0.5) * across, bottom + 11.0), Anchor::Middle, INK))
            }
            (svg::upright_text(name, (LINE / 2.0, bottom / 2.0)))
            (text(&label, (left + plot.max(width(&label)) / 2.0, bottom + 28.0), Anchor::Middle, INK))
        };
        Drawn {
            content,
            width: left + plot.max(width(&label)),
            height: bottom + 36.0,
            left,
        }
    }

    /// Around the origin. One hue of rising depth needs no colour vision.
    fn tile(&self, cell: &Cell, (across, down): (f64, f64)) -> Markup {
        let shown = cell.estimate.value.zip(cell.estimate.interval());
        let depth = shown.map_or(0.0, |(value, _)| value);
        let [red, green, blue] = [(247.0, -40.0), (251.0, 40.0), (255.0, 130.0)]
            .map(|(light, dark): (f64, f64)| (light + depth * (dark - light)).max(8.0) as u8);
        let fill = if shown.is_some() {
            format!("#{red:02x}{green:02x}{blue:02x}")
        } else {
            "#eee".into()
        };
        let ink = if depth > 0.63 { "#fff" } else { "#000" };
        html! {
            rect x=(svg::round(-across / 2.0)) y=(svg::round(-down / 2.0)) width=(svg::round(across - 1.0)) height=(svg::round(down - 1.0)) fill=(fill) {}
            @if let Some((value, (low, high))) = shown {
                (text(&format!("{:.0}", 100.0 * value), (0.0, -7.0), Anchor::Middle, ink))
                g font-size="10" { (text(&format!("{:.0}–{:.0}", 100.0 * low, 100.0 * high), (0.0, 7.0), Anchor::Middle, ink)) }
            } @else {
                g font-size="10" { (text(cell.excuse(), (0.0, 0.0), Anchor::Middle, FAINT)) }
            }
        }
    }
}
