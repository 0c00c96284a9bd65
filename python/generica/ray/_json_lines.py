"""Writes JSON Lines with every digit. Ray's own writer goes through pandas, which rounds."""

import json
from typing import Any

from ray.data.datasource import BlockBasedFileDatasink


class JsonLines(BlockBasedFileDatasink):
    def __init__(self, path: str) -> None:
        super().__init__(path, file_format="jsonl")

    def write_block_to_file(self, block: Any, file: Any) -> None:
        for row in block.to_arrow().to_pylist():
            file.write(f"{json.dumps(row, ensure_ascii=False, default=str)}\n".encode())
