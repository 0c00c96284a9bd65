"""The view of one sentence."""

import generica
import pytest
from conftest import serving
from playwright.sync_api import expect

MARKUP = '<img src=x onerror="alert(1)">'
SPLIT_WORDS = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), split = [];
    while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\p{L}+/gu)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) split.push(word[0]);
    }
    return split;
}"""


def expect_strength(user, **row):
    answer = generica.quantify([row], small=True)[0]
    figures = [f"{nats:.2f}" for nats in answer["surprisal"].values()]
    expect(user["#strength .number"]).to_have_text(figures)


def test_an_example_gets_the_answer_of_explain_with_the_verdict_first(user):
    user.look("empty")
    user.press("Birds can fly", "link")
    found = generica.explain("Birds can fly", small=True, members="known")[0]
    expect(user["#verdict .verdict"]).to_have_text(found["summary"])
    lacking = [each["subtype"] for each in found["exceptions"] if each["template"] == "t4"]
    names = {*lacking, *(each["name"] for each in found["members"])}
    expect(user["#members li"]).to_have_count(len(names))
    expect(user["#members li"].first).to_contain_text(f"{lacking[0]} does not hold")
    assert user["#results h2"].all_text_contents() == [
        "Verdict",
        "Of how many",
        "Cases",
        "Members",
        "Strength",
    ]
    expect(user["#prevalence p"].first).to_contain_text("A model estimates")
    shares = [f"{found[name]:.0%}" for name in ("prevalence", "baseline")]
    expect(user["#prevalence .number"]).to_have_text(shares)
    cases = [each["text"] for each in found["exceptions"] + found["instantiations"]]
    assert sorted(user["#cases .claim"].all_text_contents()) == sorted(cases)
    expect_strength(user, text="Birds can fly")

    user.type("#member-names", "bats, owls")
    user.press(user["#members-form button"])
    expect(user["#members li"].first).to_contain_text("not of this kind")
    user.press(user["#token-part summary"])
    expect(user["#tokens .variant"].nth(1)).to_contain_text("All")
    user.look("birds")


def test_a_guess_is_not_given_as_a_figure(user):
    user.explain("Blorgs snerfle quimbly at night")
    expect(user["#verdict .badge.holds, #verdict .badge.fails"]).to_have_count(0)
    assert "about" not in user["#prevalence"].text_content()
    user.explain("Why do birds fly?")
    expect(user["#verdict"]).to_contain_text("This is a question")
    user.look("question")


def test_people_get_a_reason_and_only_strength(user):
    user.explain("Nurses are kind")
    expect(user["#verdict"]).to_contain_text("will not say whether a claim about a group of people")
    expect(user["#results h2:visible"]).to_have_text(["Verdict", "Strength"])
    expect_strength(user, text="Nurses are kind")
    user.look("people")


def test_corrections_reach_every_request_and_stay_in_the_address(user):
    text, context = "Cranes are very tall", "We walked past the building site."
    user.explain(text)
    user.press(user["#reading summary"])
    user.press("crane.n.04")
    expect(user["#read-as"]).to_contain_text("lifts and moves")
    user.press(user["#words button"].last)
    expect(user['.word[aria-pressed="true"]']).to_have_text(["tall"])
    user.type("#context", context)
    with user.page.expect_response(
        lambda reply: reply.url.endswith("explain") and context in reply.request.post_data
    ) as reply:
        user.press("Apply the context")
    row = reply.value.json()["results"][0]
    assert (row["sense"], row["property"], row["context"]) == ("crane.n.04", "tall", context)
    expect(user["#verdict .verdict"]).to_have_text(row["summary"])
    expect_strength(user, text=text, property="tall", context=context)
    expect(user["#strength"]).to_contain_text("does not depend on the meaning")
    expect(user["#verdict"]).to_contain_text("whichever words are scored")
    user.wait()
    user.look("corrected")

    address, shown = user.page.url, user["#results"].text_content()
    user.explain(text)
    assert user.page.url == address
    user.press("Copy link")
    expect(user["#notice"]).to_contain_text("copied")
    link = user.clipboard()
    user.page.close()
    user.page = user.new_tab()
    for arrive in (lambda: user.page.goto(link), user.page.reload):
        arrive()
        expect(user["#results"]).to_have_text(shown)
        expect(user["#context"]).to_have_value(context)


def test_back_and_the_recent_sentences_return_to_a_result(user):
    for text in ("Nurses are kind", "Teachers are patient"):
        user.explain(text)
    user.page.go_back()
    expect(user["#sentence-text"]).to_have_value("Nurses are kind")
    expect_strength(user, text="Nurses are kind")
    user.page.go_back()
    expect(user["#examples"]).to_be_visible()
    user.page.reload()
    user.press(user["#recent a"].last)
    expect_strength(user, text="Teachers are patient")
    user.press("Forget these")
    user.page.reload()
    expect(user["#recent a"]).to_have_count(0)


def test_markup_in_a_sentence_stays_text(user):
    # Tags that are closed would be taken for the sentence's formatting, and dropped.
    user.explain(f"Nurses write {MARKUP} in <b>bold")
    expect(user["#strength"]).to_contain_text("<b>bold")
    expect(user["#words"]).to_contain_text('onerror="alert(1)">')
    expect(user["main img, #words b, #strength b"]).to_have_count(0)
    assert user.dialogs == []


def test_large_type_breaks_no_word(user):
    user.explain("Birds can fly")
    user.page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert user.page.evaluate(SPLIT_WORDS) == []
    user.look("large-type")


@pytest.mark.parametrize("model", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_a_model_of_the_users_choice_leaves_verdict_and_members_to_one_model(stranger, model):
    found = generica.explain("Birds can fly", small=True, model=model, members="owls")[0]
    with serving("--model", model) as url:
        stranger.page.goto(f"{url}#sentence?text=Birds+can+fly&members=owls")
        share = f"{found['members'][0]['prevalence']:.0%}"
        expect(stranger["#members .number"].first).to_have_text(share)
        expect(stranger["#verdict .verdict"]).to_have_text(found["summary"])
