//! Sorts a page's lines for reading: down each column, and the columns from the left.

use hayro_font::kurbo::Rect;

use super::lines::Printed;

/// A page with more blocks is a chart or a table, and keeps the order of its drawing.
const MOST_BLOCKS: usize = 200;
/// In ems, the narrowest column of prose.
const NARROWEST_COLUMN: f64 = 9.0;

/// Lines that lie close under one another.
struct Block {
    lines: Vec<Printed>,
    /// From its first baseline to its last.
    area: Rect,
}

pub(super) fn for_reading(page: Vec<Printed>) -> Vec<Printed> {
    let mut blocks = blocks(page);
    let mut order: Vec<usize> = (0..blocks.len()).collect();
    if blocks.len() <= MOST_BLOCKS {
        let mut is_placed = vec![false; blocks.len()];
        order.clear();
        for index in 0..blocks.len() {
            place(index, &blocks, &mut is_placed, &mut order);
        }
    }
    (order.into_iter())
        .flat_map(|index| std::mem::take(&mut blocks[index].lines))
        .collect()
}

fn blocks(page: Vec<Printed>) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in page {
        let area = Rect::new(line.left, line.baseline, line.right, line.baseline);
        let is_above = |block: &&mut Block| {
            let last = &block.lines[block.lines.len() - 1];
            let drop = (line.baseline - last.baseline) / line.size.min(last.size);
            last.overlaps(&line) && (0.5..1.7).contains(&drop)
        };
        match blocks.iter_mut().rev().take(MOST_BLOCKS).find(is_above) {
            Some(block) => {
                block.area = block.area.union(area);
                block.lines.push(line);
            }
            None => blocks.push(Block {
                lines: vec![line],
                area,
            }),
        }
    }
    blocks
}

/// Adds a block to the order, after all that must precede it.
fn place(index: usize, blocks: &[Block], is_placed: &mut [bool], order: &mut Vec<usize>) {
    if std::mem::replace(&mut is_placed[index], true) {
        return;
    }
    for other in 0..blocks.len() {
        if !is_placed[other] && precedes(&blocks[other], &blocks[index], blocks) {
            place(other, blocks, is_placed, order);
        }
    }
    order.push(index);
}

/// What is above comes first, and so does a column to the left, unless a wider block parts them.
fn precedes(first: &Block, second: &Block, blocks: &[Block]) -> bool {
    let (a, b) = (first.area, second.area);
    let overlap = |a: Rect, b: Rect| a.x1.min(b.x1) - a.x0.max(b.x0) > first.lines[0].size;
    if overlap(a, b) {
        return a.y0 < b.y0;
    }
    let is_column = |block: &Block| block.area.width() > NARROWEST_COLUMN * block.lines[0].size;
    let parts_them = |c: Rect| b.y0 < c.y0 && c.y0 < a.y0 && overlap(a, c) && overlap(b, c);
    a.x0 < b.x0
        && is_column(first)
        && is_column(second)
        && !blocks.iter().any(|block| parts_them(block.area))
}
