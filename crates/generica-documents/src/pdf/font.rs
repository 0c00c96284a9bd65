//! What a font's codes spell, and how wide they are.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use hayro_font::hayro_cmap::{self, BfString};
use hayro_font::{CMapResolverFn, CharCode, FontCache, FontGlyph, FontQuery, FontResolverFn};
use hayro_syntax::object::{Dict, Name};

use super::{UNKNOWN, streams};
use crate::Refusal;

/// The parts of a font's name that mean a heavy weight, TeX's among them.
const BOLD: [&str; 7] = ["bold", "black", "heavy", "demi", "-medi", "cmbx", "sfbx"];

/// The fonts of a file, each loaded once.
#[derive(Default)]
pub(super) struct Fonts<'a> {
    programs: FontCache<'a>,
    by_definition: HashMap<&'a [u8], Option<Rc<Font<'a>>>>,
}

impl<'a> Fonts<'a> {
    /// `None` if it is of no known kind.
    pub fn get(&mut self, dict: &Dict<'a>) -> Result<Option<Rc<Font<'a>>>, Refusal> {
        if let Some(font) = self.by_definition.get(dict.data()) {
            return Ok(font.clone());
        }
        streams::check_font(dict)?;
        let substitute: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(font) => Some(font.pick_standard_font().get_font_data()),
        });
        let cmaps: CMapResolverFn = Arc::new(hayro_cmap::load_embedded);
        let font = self.programs.font(dict, &substitute, &cmaps);
        let font = font.map(|font| Rc::new(Font::new(font, dict)));
        self.by_definition.insert(dict.data(), font.clone());
        Ok(font)
    }
}

pub(super) struct Font<'a> {
    font: hayro_font::Font<'a>,
    /// The drawings of a Type 3 font, by name.
    drawings: Option<Dict<'a>>,
    texts: RefCell<HashMap<CharCode, Rc<str>>>,
    pub is_bold: bool,
    /// Its true size at a nominal size of 1, which a Type 3 font is free to choose.
    pub em: f64,
}

impl<'a> Font<'a> {
    fn new(font: hayro_font::Font<'a>, dict: &Dict<'a>) -> Self {
        let name = dict.get::<Name>("BaseFont");
        let name = name.map_or_else(String::new, |name| name.as_str().to_lowercase());
        let mut font = Self {
            font,
            drawings: dict.get("CharProcs"),
            texts: RefCell::default(),
            is_bold: BOLD.iter().any(|part| name.contains(part)),
            em: 1.0,
        };
        if font.drawings.is_some() {
            let every_code: Vec<u8> = (0..=u8::MAX).collect();
            let widths = font.codes(&every_code).map(|code| font.width(code).abs());
            let widths: Vec<f64> = widths.filter(|&width| width > 0.0).collect();
            // A letter is about half as wide as its font is large.
            let em = 1.8 * widths.iter().sum::<f64>() / widths.len().max(1) as f64;
            font.em = if (0.4..2.5).contains(&em) { 1.0 } else { em };
        }
        font
    }

    pub fn codes(&self, bytes: &[u8]) -> impl Iterator<Item = CharCode> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let code = (at < bytes.len()).then(|| self.font.read_code(bytes, at))?;
            at += usize::from(code.len.max(1));
            Some(code)
        })
    }

    /// At a nominal size of 1.
    pub fn width(&self, code: CharCode) -> f64 {
        self.font.code_advance(code).x / f64::from(hayro_font::UNITS_PER_EM)
    }

    pub fn text(&self, code: CharCode) -> Rc<str> {
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry(code).or_insert_with(|| {
            let text = match self.font.glyph(self.font.map_code(code), code) {
                FontGlyph::Outline(glyph) => glyph.as_unicode(),
                FontGlyph::Type3(glyph) => glyph.as_unicode(),
            };
            match text.or_else(|| self.bitmap_letter(code.value).map(BfString::Char)) {
                Some(BfString::String(text)) => text.into(),
                Some(BfString::Char(c)) => c.to_string().into(),
                None => UNKNOWN.to_string().into(),
            }
        });
        text.clone()
    }

    /// TeX's bitmap fonts name a glyph by its code, which is ASCII but for a few.
    fn bitmap_letter(&self, code: u32) -> Option<char> {
        if !self.drawings.as_ref()?.contains_key(format!("a{code}")) {
            return None;
        }
        match code {
            11..=15 => char::from_u32('ﬀ' as u32 + code - 11),
            27..=31 => char::from_u32('ﬀ' as u32 + code - 27),
            16 => Some('“'),
            17 => Some('”'),
            21 => Some('–'),
            22 => Some('—'),
            _ => char::from_u32(code).filter(char::is_ascii_graphic),
        }
    }
}
