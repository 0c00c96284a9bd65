"""The keyword arguments of each function, for type checkers. They are the commands' flags."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

Location = str | PathLike[str]
Recipe = Literal["default", "paper", "few-shot"]
Template = Literal["t1", "t2", "t3", "t4", "t5", "t6", "t7"]
Source = Literal["wordnet", "conceptnet", "lm", "mlm"]


class _Decoding(TypedDict, total=False):
    text_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str | int
    header_row: int
    column_names: Sequence[str]
    threads: int


class Parse(_Decoding, total=False):
    context_column: str
    documents: Location


class _Compute(Parse, total=False):
    precision: Literal["exact", "fast"]
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class _Model(_Compute, total=False):
    model: Location
    small: bool


class _Scoring(TypedDict, total=False):
    quantifiers: Sequence[str]
    case: Literal["sentence", "lower"]
    final_punctuation: Literal["drop", "score"]
    split: Literal["parser", "first-verb"]
    no_bos: bool
    span: Literal["property", "sentence"]
    max_property_tokens: int
    tokens: bool
    stability: bool


class _Knowledge(TypedDict, total=False):
    rank_model: Location
    probe: Location


class _Generation(TypedDict, total=False):
    recipe: Recipe
    templates: Sequence[Template]
    subtypes: Sequence[Source]
    seed: int
    rank_model: Location
    nli_model: Location
    mlm_model: Location
    discriminator: Location


class Quantify(_Model, _Scoring, total=False):
    recipe: Recipe
    context: str
    property: str


class Prevalence(_Model, _Knowledge, total=False):
    sense: str


class Exemplars(_Model, _Knowledge, _Generation, total=False):
    category: Literal["quasi-definitional", "principled", "characterizing"]
    sense: str
    top: int
    effort: Literal["quick", "thorough"]
    min_confidence: float
    nli_filter: Literal["neu", "sim", "neu-sim"]


class Explain(Quantify, Prevalence, Exemplars, total=False):
    pass


class Judge(_Compute, _Knowledge, total=False):
    recipe: Literal["default", "paper"]
    small: bool
    generic_column: str
    discriminator: Location
    nli_model: Location


class Complete(_Model, total=False):
    require: Sequence[str | Sequence[str]]
    ban: Sequence[str]
    strategy: Literal["neurologic", "beam", "sample"]
    results: int
    ending: str
    min_tokens: int
    max_tokens: int
    mid_word: bool
    length_penalty: float
    beam: int
    no_repeat_ngram: int
    tolerance: int
    look_ahead: int
    look_ahead_weight: float
    progress_weight: float
    likeliest: int
    top_p: float
    temperature: float
    seed: int


class Mine(_Decoding, total=False):
    min_confidence: float
    context_chars: int
    markup: Literal["text", "markdown", "html"]
    id_column: str


class Study(_Compute, _Scoring, _Generation, total=False):
    model: Location | Sequence[Location]
    small: bool
    probe: Location | Sequence[Location]
    resume: bool
    force: bool
    sample: int
    cluster: str
    option_sample: int
    context_tokens: Sequence[int]
    context_sentences: Sequence[int]
    generate: bool
