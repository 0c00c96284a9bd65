"""Render chat templates with transformers, and have a small chat model reply.

Usage: python scripts/chat_reference.py [FOLDER] > crates/generica-engine/tests/chat/reference.json

The templates here use what real ones do. FOLDER adds each of its *.jinja files, for a check
outside the tests: GENERICA_CHAT_REFERENCE=FILE cargo test -p generica-engine --test chat
"""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import chat_template_utils

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = ["Do owls hunt? Answer yes or no.", "Name three birds.", " Cafés sell 🥐?\n"]
REPLY_TOKENS = 12
MESSAGE = '  Are "crêpes" <b>flat</b> & {{ thin }}?\n'
NAMES = {"bos_token": "<s>", "eos_token": "</s>"}
TEMPLATES = {
    "blocks on lines of their own": """{{ bos_token }}
{% for turn in messages %}
    {% if turn.role == 'user' %}
[{{ turn['role'] | upper }}] {{ turn.content | trim }}{{ eos_token }}
    {% endif %}
{% endfor %}
{% if add_generation_prompt %}
[BOT]
{% endif %}
""",
    "methods of Python": (
        "{% set text = messages[-1].content.strip() %}"
        "{% if text.startswith('Are') and not text.endswith('.') %}Q{% endif %}"
        "{{ text.split('|')[0].replace('  ', ' ') }} {{ messages[0].get('name', 'nobody') }}"
        "{% for key, _ in messages[0].items() %} {{ key.title() }}{% endfor %}"
    ),
    "namespaces, macros and loop controls": (
        "{% macro say(turn) %}<{{ turn.role }}>{{ turn.content }}{% endmacro %}"
        "{% set seen = namespace(last=-1) %}"
        "{% for turn in messages[::-1] %}{% if turn.role != 'user' %}{% continue %}{% endif %}"
        "{% set seen.last = messages | length - loop.index %}{% break %}{% endfor %}"
        "{{ say(messages[seen.last]) }}{{ messages[1:] | length }}"
    ),
    "tools and thinking": (
        "{% if tools is not none or tools is iterable %}"
        "{{ raise_exception('tools') }}{% endif %}"
        "{% if messages[0].content is string %}{{ messages[0].content }}{% endif %}"
        "{% if enable_thinking is defined and enable_thinking is false %}<think></think>{% endif %}"
    ),
    "a date, and the tag for training": (
        "{{ strftime_now('%d %B %Y') }}\n  {%- generation %}\n{{ messages[0].content }}\n"
        "  {% endgeneration -%}\n  ."
    ),
}


class FixedDay:
    @staticmethod
    def now() -> datetime:
        return datetime(2025, 1, 1)


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def render(message: str, **options: Any) -> str:
        messages = [{"role": "user", "content": message}]
        with patch.object(chat_template_utils, "datetime", FixedDay):
            options |= {"add_generation_prompt": True, "enable_thinking": False}
            return str(tokenizer.apply_chat_template(messages, tokenize=False, **options))

    replies = []
    for question in QUESTIONS:
        tokens = tokenizer.encode(render(question), add_special_tokens=False)
        prompt = torch.tensor([tokens])
        whole = model.generate(prompt, max_new_tokens=REPLY_TOKENS, do_sample=False)[0]
        with torch.no_grad():
            first = model(prompt).logits[0, -1].log_softmax(-1).max().item()
        text = tokenizer.decode(whole[len(tokens) :], skip_special_tokens=True)
        replies.append({"question": question, "tokens": tokens, "text": text, "first": first})

    files = [file for folder in sys.argv[1:] for file in sorted(Path(folder).glob("*.jinja"))]
    templates = []
    for name, template in (TEMPLATES | {file.name: file.read_text() for file in files}).items():
        try:
            text = render(MESSAGE, chat_template=template, **NAMES)
        except Exception as error:  # noqa: BLE001 (a template may raise anything)
            print(f"transformers cannot render {name}: {error}", file=sys.stderr)
            continue
        templates.append({"name": name, "template": template, "text": text})
    reference = {"model": MODEL, "reply_tokens": REPLY_TOKENS, "message": MESSAGE, "names": NAMES}
    print(json.dumps(reference | {"templates": templates, "replies": replies}, ensure_ascii=False))


if __name__ == "__main__":
    main()
