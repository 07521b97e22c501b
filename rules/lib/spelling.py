"""How far one name is from another."""


def letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def slips(one: str, other: str, most: int) -> int:
    """How many letters are added, lost, changed or swapped. Any count above `most` stands for all such."""
    if abs(len(one) - len(other)) > most:
        return most + 1
    rows = [list(range(len(other) + 1))]
    for i, a in enumerate(one, 1):
        row = [i]
        for j, b in enumerate(other, 1):
            row.append(min(rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (a != b)))
            if i > 1 and j > 1 and a == other[j - 2] and b == one[i - 2]:
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return rows[-1][-1]


def is_one_slip(one: str, other: str) -> bool:
    """`slips(one, other, 1) == 1`, at a cost that grows only with the length."""
    short, long = sorted((one, other), key=len)
    at = next((index for index, (a, b) in enumerate(zip(short, long, strict=False)) if a != b), len(short))
    swapped = long[:at] + long[at : at + 2][::-1] + long[at + 2 :]
    return one != other and (short == swapped or long[at + 1 :] == short[at + (len(short) == len(long)) :])
