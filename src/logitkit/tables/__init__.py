"""From files and data frames to a design matrix.

What other packages use, by module:

    options   ReadOptions, ColumnOptions
    table     Table
    reading   read_table(source, options=None, expected=()) -> Table
    labels    fit_labels(table, target, positive=None) -> (LabelEncoder, codes)
              LabelEncoder: .column .classes .names .transform(table) -> codes
                  .decode(codes) -> the labels, in their own type  .state() .from_state(meta)
              A row without a label has the code -1; with two classes, code 1 is the modelled one.
    roles     read_weights(table, name), read_offsets(table, name) -> floats
              read_groups(table, name) -> integer codes
    fitting   fit_encoder(table, options=None, reserved=()) -> (TableEncoder, Design)
              `reserved` names the target, weight, offset and group columns.
    design    Design: .dense .sparse .notes .row_count
    encoder   TableEncoder: .columns (a ColumnKind for each: .name .kind .reason) .inputs
                  .transform(table) -> Design  .term_count .terms .terms_at(positions)
                  .term_columns .scales  .state() -> (meta, arrays)  .from_state(meta, arrays)
              Kinds are "numeric", "categorical", "text" and "ignored"; a date is "numeric".
              `term_columns` holds each term's position in `columns`; `inputs` the columns needed.
    leaks     find_giveaways(encoder, design, codes) -> a sentence for each column that alone
              gives the target away

    chunks    read_chunks(source, options, expected, size) -> a function that loads each chunk
    surveying Survey(sample, options, reserved).learn(chunks, usable, room) -> TableEncoder, for a
              table that is never whole; `sampling`, `stashing` and `tallies` serve it

A fit in memory goes:

    table = read_table(source, read_options, expected=[target])
    labels, codes = fit_labels(table, target)
    table, codes = table.filter(codes >= 0), codes[codes >= 0]
    encoder, design = fit_encoder(table, column_options, reserved=[target])

and a prediction `encoder.transform(read_table(source, read_options, expected=encoder.inputs))`.
`expected` helps to find the header row and the sheet. `table.notes` and `design.notes` are
sentences for the user. Messages name each option as the command does (`--day-first`).
"""
