def test_a_table_without_a_header_is_told_a_transcripts_own_columns():
    Path("said.csv").write_text("0,2,hello\n")
    with pytest.raises(InputError, match=r"said\.csv:1: .* text, start and end"):
        transcript.read(Path("said.csv"), [])
