"""Between the golden file's objects and the model's records."""


def fill(record, values):
    for name, value in values.items():
        record[name] = value
    return record


def rows(kind, values):
    table = kind.rows(len(values))
    for row, each in zip(table, values, strict=True):
        fill(row, each)
    return table


def read(record, names):
    return {name: getattr(record, name) for name in names.split()}
