"""Random damage to the text of one of the game's files."""

JUNK = (
    "",
    "0",
    "-1",
    "1e38",
    "-1e38",
    "1e-320",
    "nan",
    "0,5",
    "1,2,3",
    "True",
    "x",
    "é_",
    "{",
    "}",
)


def damaged(text, rng):
    lines = text.split("\n")
    for _ in range(rng.randint(1, 3)):
        index, other = rng.randrange(len(lines)), rng.choice(lines)
        key = lines[index].partition("=")[0]
        kin = [line for line in lines if line.startswith(key)]
        cut = rng.randint(0, len(lines[index]))
        lines[index] = rng.choice(
            [
                "",
                other,
                rng.choice(kin),
                f"{lines[index]}\n{rng.choice(kin)}",
                f"{key}= {rng.choice(JUNK)}",
                f"{key}= {rng.choice(JUNK)}",
                lines[index][:cut] + rng.choice(JUNK),
            ]
        )
    return "\n".join(lines)
