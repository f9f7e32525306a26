from vessellib.io.tables import encode_csv, read_csv


def test_file_names_round_trip_through_valid_utf8(tmp_path):
    names = ["caf\udce9.png", "caf\udce8.png", "глаз.png", "=1+1.png"]
    rows = [{"file": name} for name in names]
    content = encode_csv(rows)
    assert "caf\\udce9.png" in content.decode("utf-8")
    (tmp_path / "table.csv").write_bytes(content)
    assert read_csv(tmp_path / "table.csv") == rows
