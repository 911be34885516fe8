"""The terms of a query: its words and quoted phrases, less the syntax of the search box."""

import re

from analyzer.terms.normalise import normalise
from analyzer.terms.segment import segment

# Longer queries are pasted abstracts or junk; systematic reviews' search strings stay below this.
MAX_QUERY_CHARACTERS = 2000
# Longer terms are nobody's words.
MAX_TERM_CHARACTERS = 200

_FIELDS = (
    "ab|abs|abstract|all|allintext|allintitle|any|au|author|creator|doi|intext|intitle|isbn|issn|journal|"
    "keyword|keywords|kw|mesh|mh|noft|so|source|su|subject|ti|title|topic|tx|"
    "主题|题名|篇名|关键词|作者|摘要|全文|제목|저자"
)
# What follows these says where to look, not what for.
_LIMITS = "after|before|cache|cat|dt|ext|filetype|inurl|la|lang|language|py|related|site|year"
_OPERAND = r'(?:"[^"]*"|\([^()]*\)|[^\s()]+)'
_OPERATORS = re.compile(
    "|".join(
        [
            rf"(?<![\w-])-?(?:{_LIMITS})(?::|\s?=\s?){_OPERAND}",
            r"\[email\]",  # the collector's mask
            r"\bpubyear ?(?:[<>=]|aft|bef|is) ?\d+",  # Scopus
            rf'(?<!\S)-(?=[^\W\d]|"){_OPERAND}',  # what is not wanted
            r'"[a-z ]{1,30}":(?! )',  # IEEE Xplore: "Document Title":radar
            rf"\b(?:{_FIELDS}) ?[:=]",
            r"\b[a-z]{2,3} ?%?=",  # Web of Science and CNKI: TI=, SU %=
            r"\b(?:title-abs-key|title-abs|authkey|srctitle|affil) ?(?=\()",  # Scopus
            rf"\b(?:{_FIELDS}|key|auth)(?=\()",
            r"(?<=[\w\"*)])\[[a-z][a-z /:-]{1,30}\]",  # PubMed: asthma[MeSH Terms]
            r" \[(?:tiab|ti|tw|mh|au|pt|mesh|mesh terms|all fields|title|title/abstract|author)\]",
            r"\.(?:ti|ab|kw|mp|tw|sh)(?:,[a-z]{2})*\.(?!\w)",  # Ovid
            r"\b(?:(?:near|onear|pre|next|w|n)/\d{1,3}|adj\d{0,2}|andnot)\b",
            r"(?<=[\w\"])[~^][\d.]+",  # Lucene's fuzziness and weight
        ]
    )
)
_may_hold_syntax = re.compile(r"[^a-z0-9 ]|adj|andnot|pubyear").search
_PHRASES = re.compile(r"\"([^\"]*)\"|《([^《》]*)》|「([^「」]*)」|『([^『』]*)』|(?<!\w)'([^']*)'(?!\w)")


def terms(query: str) -> list[str]:
    """The distinct terms of a query as typed, in order."""
    return terms_of_normalised(normalise(query))


def terms_of_normalised(query: str) -> list[str]:
    query = query[:MAX_QUERY_CHARACTERS]
    found: list[str] = []
    start = 0
    if _may_hold_syntax(query):
        query = _OPERATORS.sub(" ", query)
        for quoted in _PHRASES.finditer(query):
            found += segment(query[start : quoted.start()])
            found += _phrase(quoted[0][1:-1])
            start = quoted.end()
    found += segment(query[start:])
    return [term for term in dict.fromkeys(found) if len(term) <= MAX_TERM_CHARACTERS]


def _phrase(quoted: str) -> list[str]:
    phrase = " ".join(quoted.strip(" ,.;:*").split())
    return [phrase] if any(character.isalnum() for character in phrase) else []
