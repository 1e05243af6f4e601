"""Reads yes or no. Only a whole clause counts, so "no effusion" and "No sé" are not answers."""

from lmeval_tasks.answers.text import only
from lmeval_tasks.answers.words import Words

ANNOUNCED = "\0"


def read_yes_or_no(text: str, words: Words) -> str | None:
    marked = words.cue.sub(ANNOUNCED, text.replace(ANNOUNCED, ""))
    parts = ["", *words.clause_end.split(marked), "", ""]
    announced, stated, after_colon = set(), set(), set()
    for index in range(1, len(parts) - 2, 2):
        before, clause, after, following = parts[index - 1 : index + 3]
        said = clause.rpartition(ANNOUNCED)[2].strip(" '-•>")
        answer = "yes" if words.yes.fullmatch(said) else "no" if words.no.fullmatch(said) else None
        # "No, I cannot tell" refuses. "No. I cannot tell the cause" answers.
        refuses = after not in ".。\n" and words.refusal.match(following.lstrip())
        if not answer or refuses or after == "/":
            continue
        if ANNOUNCED in clause:
            announced.add(answer)
        elif before == ":":  # Perhaps one of several findings: "Fracture: no".
            after_colon.add(answer)
        elif before != "/":
            stated.add(answer)
    if words.undecided.search(text):
        return only(announced)
    return only(announced | stated or after_colon)
