//! The encoding that a page declares in a `<meta>` element.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use html5ever::TokenizerResult;
use html5ever::tokenizer::{BufferQueue, Tokenizer};

use super::tree;

/// HTML wants the declaration within 1,024 bytes, but browsers honour a later one.
const DECLARATION_BYTES: usize = 8 << 10;
/// How much of a page is searched for signs of UTF-8.
const SAMPLE_BYTES: u64 = 256 << 10;

/// The name of the encoding that the page at `path` declares, unless that is UTF-8.
pub fn declared_encoding(path: &Path) -> Option<String> {
    // A pipe can be read only once.
    if !path.is_file() {
        return None;
    }
    let mut start = Vec::new();
    let file = File::open(path).ok()?;
    file.take(SAMPLE_BYTES).read_to_end(&mut start).ok()?;
    // A page that was saved again as UTF-8 keeps its old declaration.
    if is_evidently_utf8(&start) {
        return None;
    }
    start.truncate(DECLARATION_BYTES);
    // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    let encoding = first_declaration(&String::from_utf8_lossy(&start))?.output_encoding();
    (encoding != UTF_8).then(|| encoding.name().to_owned())
}

/// Other encodings hardly ever make valid UTF-8 by chance. The last character may be cut short.
fn is_evidently_utf8(bytes: &[u8]) -> bool {
    match str::from_utf8(bytes) {
        Ok(text) => !text.is_ascii(),
        Err(error) => error.error_len().is_none() && !bytes[..error.valid_up_to()].is_ascii(),
    }
}

fn first_declaration(html: &str) -> Option<&'static Encoding> {
    let tokenizer = Tokenizer::new(tree::builder(), Default::default());
    let input = BufferQueue::default();
    input.push_back(html.into());
    loop {
        match tokenizer.feed(&input) {
            TokenizerResult::Done => return None,
            TokenizerResult::Script(_) => {}
            TokenizerResult::EncodingIndicator(label) => {
                if let Some(encoding) = Encoding::for_label_no_replacement(label.as_bytes()) {
                    return Some(encoding);
                }
            }
        }
    }
}
