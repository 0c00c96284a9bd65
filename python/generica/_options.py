"""The keyword arguments of each function. scripts/python_options.py writes this file."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

Location = str | PathLike[str]


class Complete(TypedDict, total=False):
    require: Sequence[Sequence[str]]
    ban: Sequence[str]
    strategy: Literal["neurologic", "beam", "sample"]
    results: int
    ending: Literal["sentence", "line", "text"]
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
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    model: Location
    small: bool
    documents: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class Exemplars(TypedDict, total=False):
    recipe: Literal["default", "paper", "few-shot"]
    templates: Sequence[Literal["t1", "t2", "t3", "t4", "t5", "t6", "t7"]]
    subtypes: Sequence[Literal["wordnet", "conceptnet", "lm", "mlm", "none"]]
    category: Literal["quasi-definitional", "principled", "characterizing"]
    sense: str
    top: int
    effort: Literal["quick", "thorough"]
    min_confidence: float
    nli_filter: Literal["sim", "neu", "neu-sim"]
    seed: int
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    model: Location
    small: bool
    rank_model: Location
    probe: Location
    nli_model: Location
    mlm_model: Location
    discriminator: Location
    documents: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class Explain(TypedDict, total=False):
    recipe: Literal["default", "paper", "few-shot"]
    templates: Sequence[Literal["t1", "t2", "t3", "t4", "t5", "t6", "t7"]]
    subtypes: Sequence[Literal["wordnet", "conceptnet", "lm", "mlm", "none"]]
    category: Literal["quasi-definitional", "principled", "characterizing"]
    sense: str
    top: int
    effort: Literal["quick", "thorough"]
    min_confidence: float
    nli_filter: Literal["sim", "neu", "neu-sim"]
    seed: int
    members: Sequence[str]
    context: str
    property: str
    quantifiers: Sequence[str]
    case: Literal["sentence", "lower"]
    final_punctuation: Literal["drop", "score"]
    split: Literal["parser", "first-verb"]
    no_bos: bool
    span: Literal["property", "sentence"]
    max_property_tokens: int
    tokens: bool
    stability: bool
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    model: Location
    small: bool
    rank_model: Location
    probe: Location
    nli_model: Location
    mlm_model: Location
    discriminator: Location
    documents: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class Judge(TypedDict, total=False):
    recipe: Literal["default", "paper", "few-shot"]
    generic_column: str
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    small: bool
    rank_model: Location
    probe: Location
    nli_model: Location
    discriminator: Location
    documents: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class Mine(TypedDict, total=False):
    min_confidence: float
    context_chars: int
    forms: Sequence[Literal["plural", "mass", "singular", "definite"]]
    recipe: Literal["default", "paper", "few-shot"]
    classifier: Literal["lexical", "encoder"]
    markup: Literal["text", "markdown", "html"]
    id_column: str
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    threads: int
    device: Literal["cpu", "cuda", "metal"]


class Parse(TypedDict, total=False):
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    documents: Location
    threads: int


class Prevalence(TypedDict, total=False):
    sense: str
    members: Sequence[str]
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    model: Location
    small: bool
    rank_model: Location
    probe: Location
    documents: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class Quantify(TypedDict, total=False):
    recipe: Literal["default", "paper", "few-shot"]
    context: str
    property: str
    quantifiers: Sequence[str]
    case: Literal["sentence", "lower"]
    final_punctuation: Literal["drop", "score"]
    split: Literal["parser", "first-verb"]
    no_bos: bool
    span: Literal["property", "sentence"]
    max_property_tokens: int
    tokens: bool
    stability: bool
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    model: Location
    small: bool
    documents: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class Review(TypedDict, total=False):
    source: Location
    markup: Literal["text", "markdown", "html"]
    id_column: str
    precision: Literal["auto", "exact", "fast", "int8"]
    text_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    small: bool
    rank_model: Location
    probe: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int


class Study(TypedDict, total=False):
    resume: bool
    force: bool
    sample: int
    seed: int
    cluster: str
    recipe: Literal["default", "paper", "few-shot"]
    option_sample: int
    context_tokens: Sequence[int]
    context_sentences: Sequence[int]
    generate: bool
    templates: Sequence[Literal["t1", "t2", "t3", "t4", "t5", "t6", "t7"]]
    subtypes: Sequence[Literal["wordnet", "conceptnet", "lm", "mlm", "none"]]
    chat: bool
    max_tokens: int
    draws: int
    answer_column: str
    model: Location | Sequence[Location]
    small: bool
    rank_model: Location
    nli_model: Location
    mlm_model: Location
    discriminator: Location
    probe: Location | Sequence[Location]
    quantifiers: Sequence[str]
    case: Literal["sentence", "lower"]
    final_punctuation: Literal["drop", "score"]
    split: Literal["parser", "first-verb"]
    no_bos: bool
    span: Literal["property", "sentence"]
    max_property_tokens: int
    tokens: bool
    stability: bool
    text_column: str
    context_column: str
    input_format: Literal["text", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
    encoding: str
    delimiter: str
    sheet: str
    header_row: int
    column_names: Sequence[str]
    precision: Literal["auto", "exact", "fast", "int8"]
    documents: Location
    threads: int
    device: Literal["cpu", "cuda", "metal"]
    endpoint: str
    served_model: str
    endpoint_chat: bool
    endpoint_concurrency: int
    endpoint_timeout: int
