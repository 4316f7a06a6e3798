"""The slips of a person editing a line, at random."""

import re

_WORD = re.compile(r'"[^"\n]*"|\w+(?:\.\d+)?|\S')
_JUNK = (
    *("0", "1e999", "1e14", "-1", "0.000001", "99999999999999999999", "unknown", "line", "event", "now", "true"),
    *('"', '""', '"{"', '"{}"', '"{p.}"', "(", ")", ",", ":", ".", "\n", "\n  ", "#", "\t", "\0", "\u200b", "²", "%"),
)


def mangle(text, random):
    words = list(_WORD.finditer(text))
    word, other = random.choice(words), random.choice(words)
    alike = [match[0] for match in words if match[0][0].isdigit() == word[0][0].isdigit()]
    lines = text.split("\n")
    first, second = random.randrange(len(lines)), random.randrange(len(lines))
    match random.randrange(8):
        case 0:
            return text[: word.start()] + text[word.end() :]
        case 1:
            return text[: word.start()] + other[0] + " " + text[word.start() :]
        case 2 | 3:
            return text[: word.start()] + random.choice(alike) + text[word.end() :]
        case 4 | 5:
            return text[: word.start()] + random.choice(_JUNK) + text[word.end() :]
        case 6:
            del lines[first]
        case _:
            lines.insert(first, lines[second])
    return "\n".join(lines)
