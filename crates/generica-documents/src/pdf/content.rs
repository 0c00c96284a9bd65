//! Follows a page's drawing instructions as far as they place text.

use std::rc::Rc;

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{Array, Dict, Name, Object, Stream};
use hayro_syntax::page::{Page, Resources};

use super::font::{Font, Fonts};
use super::{UNKNOWN, streams};
use crate::Refusal;
use crate::limits::{Deadline, MAX_PAGE_TEXT_BYTES, MAX_PART_BYTES};

/// How deep forms may draw forms.
const DEEPEST_FORM: usize = 16;
/// How many graphics states may be saved at once.
const DEEPEST_STATE: usize = 10_000;

/// Lengths are in points, and `y` grows down the page.
#[derive(Clone)]
pub(super) struct Glyph {
    pub text: Rc<str>,
    /// The start of its baseline.
    pub at: Point,
    pub width: f64,
    pub size: f64,
    /// The direction of its baseline, in radians.
    pub angle: f64,
    pub is_bold: bool,
}

#[derive(Default)]
pub(super) struct Content {
    /// In the order of their drawing.
    pub glyphs: Vec<Glyph>,
    pub text_bytes: usize,
    pub paper: Rect,
    /// Whether it has an image or a curve, either of which may show letters.
    pub has_drawing: bool,
}

#[derive(Clone, Default)]
struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    size: f64,
    letter_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
}

pub(super) struct Interpreter<'a> {
    deadline: Deadline,
    fonts: Fonts<'a>,
    content: Content,
    /// The bytes of the streams that are being followed.
    held: usize,
}

impl<'a> Interpreter<'a> {
    pub fn new(deadline: Deadline) -> Self {
        Self {
            deadline,
            fonts: Fonts::default(),
            content: Content::default(),
            held: 0,
        }
    }

    pub fn page(&mut self, page: &Page<'a>) -> Result<Content, Refusal> {
        let parts: Vec<Option<Stream>> = match page.raw().get::<Object>("Contents") {
            Some(Object::Array(parts)) => {
                let mut streams = parts.iter::<Stream>();
                parts.raw_iter().map(|_| streams.next()).collect()
            }
            Some(Object::Stream(stream)) => vec![Some(stream)],
            _ if page.raw().get_ref("Contents").is_some() => vec![None],
            _ => Vec::new(),
        };
        let mut instructions = Vec::new();
        for part in parts {
            self.deadline.check()?;
            let part = part.ok_or_else(|| Refusal::damaged("its content is missing"))?;
            instructions.extend_from_slice(&streams::unpack(&part)?);
            instructions.push(b'\n');
            if instructions.len() > MAX_PART_BYTES {
                return Err(streams::TOO_LARGE);
            }
        }
        let (width, height) = page.render_dimensions();
        self.content.paper = Rect::new(0.0, 0.0, width.into(), height.into());
        let state = State {
            transform: Affine::new(page.initial_transform(true).as_coeffs()),
            stretch: 1.0,
            ..State::default()
        };
        self.follow(&instructions, page.resources(), state, 0)?;
        Ok(std::mem::take(&mut self.content))
    }

    fn follow(
        &mut self,
        instructions: &[u8],
        resources: &Resources<'a>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<(), Refusal> {
        self.held += instructions.len();
        if self.held > MAX_PART_BYTES {
            return Err(streams::TOO_LARGE);
        }
        let mut saved = Vec::new();
        let (mut line, mut pen) = (Affine::IDENTITY, Affine::IDENTITY);
        let mut iterator = UntypedIter::new(instructions);
        while let Some(instruction) = iterator.next() {
            self.deadline.check()?;
            let operands = || instruction.operands();
            let numbers = operands().filter_map(|it| Some(it.clone().into_number()?.as_f64()));
            let numbers: Vec<f64> = numbers.collect();
            let name = || operands().next()?.clone().into_name();
            let operator: &[u8] = instruction.operator;
            let mut start_line = |start| (line, pen) = (start, start);
            match (operator, &numbers[..]) {
                (b"q", _) if saved.len() < DEEPEST_STATE => saved.push(state.clone()),
                (b"Q", _) => state = saved.pop().unwrap_or(state),
                (b"cm", &[a, b, c, d, e, f]) => state.transform *= Affine::new([a, b, c, d, e, f]),
                (b"BT", _) => start_line(Affine::IDENTITY),
                (b"Tm", &[a, b, c, d, e, f]) => start_line(Affine::new([a, b, c, d, e, f])),
                (b"Tc", &[spacing]) => state.letter_spacing = spacing,
                (b"Tw", &[spacing]) => state.word_spacing = spacing,
                (b"\"", &[word, letter]) => {
                    (state.word_spacing, state.letter_spacing) = (word, letter);
                }
                (b"Tz", &[percent]) => state.stretch = percent / 100.0,
                (b"TL", &[leading]) => state.leading = leading,
                (b"TD", &[_, y]) => state.leading = -y,
                (b"Ts", &[rise]) => state.rise = rise,
                (b"Tf", &[size]) => {
                    let dict = name().and_then(|name| resources.get_font(&name));
                    state.font = dict.map_or(Ok(None), |dict| self.fonts.get(&dict))?;
                    state.size = size;
                }
                (b"Do", _) => {
                    let object = name().and_then(|name| resources.get_x_object(&name));
                    self.draw(object, resources, &state, depth)?;
                }
                (b"BI" | b"c", _) => self.content.has_drawing = true,
                _ => {}
            }
            let step = match (operator, &numbers[..]) {
                (b"Td" | b"TD", &[x, y]) => Some((x, y)),
                (b"T*" | b"'" | b"\"", _) => Some((0.0, -state.leading)),
                _ => None,
            };
            if let Some(step) = step {
                line *= Affine::translate(step);
                pen = line;
            }
            if let (b"Tj" | b"TJ" | b"'" | b"\"", Some(text)) = (operator, operands().last()) {
                self.show(text, &state, &mut pen)?;
            }
        }
        self.held -= instructions.len();
        Ok(())
    }

    fn draw(
        &mut self,
        object: Option<Stream<'a>>,
        resources: &Resources<'a>,
        state: &State<'a>,
        depth: usize,
    ) -> Result<(), Refusal> {
        let is_form = |it: &Stream| it.dict().get::<Name>("Subtype").as_deref() == Some(b"Form");
        let Some(form) = object.filter(is_form) else {
            self.content.has_drawing = true;
            return Ok(());
        };
        if depth == DEEPEST_FORM {
            return Err(Refusal::damaged("a form draws itself"));
        }
        let mut state = state.clone();
        let matrix = form.dict().get::<[f64; 6]>("Matrix");
        state.transform *= matrix.map_or(Affine::IDENTITY, Affine::new);
        let own = form.dict().get::<Dict>("Resources").map(Resources::new);
        let resources = own.as_ref().unwrap_or(resources);
        self.follow(&streams::unpack(&form)?, resources, state, depth + 1)
    }

    /// Shows a string, or an array of strings and steps back.
    fn show(&mut self, text: &Object, state: &State, pen: &mut Affine) -> Result<(), Refusal> {
        let parts = text.clone().into_array();
        for part in (parts.iter().flat_map(Array::iter::<Object>)).chain([text.clone()]) {
            match part {
                Object::String(codes) => self.show_codes(codes.as_bytes(), state, pen)?,
                Object::Number(back) => {
                    let step = -back.as_f64() / 1000.0 * state.size * state.stretch;
                    *pen *= Affine::translate((step, 0.0));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn show_codes(&mut self, codes: &[u8], state: &State, pen: &mut Affine) -> Result<(), Refusal> {
        let transform = state.transform * *pen;
        let [a, b, c, d, ..] = transform.as_coeffs();
        let along = Vec2::new(a, b) * state.stretch;
        let size = Vec2::new(c, d).length() * state.size.abs();
        let mut x = 0.0;
        let mut add = |text: Rc<str>, width: f64, is_space: bool, em: f64, is_bold| {
            let width = width * state.size;
            let advance = width + state.letter_spacing + f64::from(is_space) * state.word_spacing;
            // Wide spacing of letters is how some writers make the gap between two words.
            let is_gap = state.letter_spacing > 0.2 * em * state.size.abs() && !is_space;
            let glyph = Glyph {
                at: transform * Point::new(x * state.stretch, state.rise),
                width: along.length() * if is_gap { width } else { advance } * state.size.signum(),
                size: size * em,
                angle: (along * state.size).atan2(),
                is_bold,
                text,
            };
            x += advance;
            self.content.add(glyph)
        };
        match &state.font {
            Some(font) => font.codes(codes).try_for_each(|code| {
                let is_space = (code.len, code.value) == (1, 32);
                add(
                    font.text(code),
                    font.width(code),
                    is_space,
                    font.em,
                    font.is_bold,
                )
            })?,
            None => (codes.iter())
                .try_for_each(|_| add(UNKNOWN.to_string().into(), 0.5, false, 1.0, false))?,
        }
        *pen *= Affine::translate((x * state.stretch, 0.0));
        Ok(())
    }
}

impl Content {
    fn add(&mut self, glyph: Glyph) -> Result<(), Refusal> {
        self.text_bytes += glyph.text.len().max(1);
        if self.text_bytes > MAX_PAGE_TEXT_BYTES {
            return Err(Refusal::TooLarge("a page's text", MAX_PAGE_TEXT_BYTES));
        }
        if self.paper.inflate(1.0, 1.0).contains(glyph.at) && glyph.size > 0.0 {
            self.glyphs.push(glyph);
        }
        Ok(())
    }
}
