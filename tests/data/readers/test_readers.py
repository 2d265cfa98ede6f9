import bz2
import gzip
import io
import itertools
import json
import lzma
import os
import random
import shutil
import tarfile
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordbreed.data.documents.read_plan import plan_documents
from wordbreed.data.report import describe
from wordbreed.data.settings import ExtractSettings
from wordbreed.data.sources.bzip2 import bzip2_range
from wordbreed.data.sources.streams import Share
from wordbreed.infra.errors import InputError

TEXTS = ["Otters eat fish & crabs.", "The café is shut."]
STORY = """<?xml version="1.0" encoding="iso-8859-1" ?>
<newsitem itemid="7" id="root" date="1996-08-20" xml:lang="en">
<title>FRANCE: Café opens.</title>
<headline>Café opens.</headline>
<dateline>LYON 1996-08-20</dateline>
<text>
<p>It sells &quot;tea&quot;
and buns.</p>
<p>Prices rose.</p>
</text>
<copyright>(c) Nobody</copyright>
</newsitem>
""".encode("latin-1")
STORY_TEXT = 'Café opens.\nIt sells "tea" and buns.\nPrices rose.'
SGML = b"""<!DOCTYPE lewis SYSTEM "lewis.dtd">
<REUTERS NEWID="1"><TEXT>&#2;<TITLE>TIN &lt;TN> UP</TITLE><BODY>Tin rose in
Z\xfcrich.
    Lead fell.
 Reuter
&#3;</BODY></TEXT></REUTERS>
<REUTERS NEWID="2"><TEXT TYPE="BRIEF"><TITLE>NO BODY</TITLE></TEXT></REUTERS>
"""


def tar(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(content)
            archive.addfile(header, io.BytesIO(content))
    return data.getvalue()


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


PACKERS = {
    "bz2": bz2.compress,
    "gz": gzip.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped({"a/inner": data, "__MACOSX/._inner": b"junk"}),
    "tar": lambda data: tar({"inner": data}),
    "tar.gz": lambda data: gzip.compress(tar({"inner.bz2": bz2.compress(data)})),
}


def formatted(shop, kind, texts):
    escaped = [text.replace("&", "&amp;") for text in texts]
    return {
        "txt": "".join(f"{text}\n" for text in texts),
        "jsonl": "".join(json.dumps({"id": 1, "text": text}) + "\n" for text in texts),
        "json": "".join(json.dumps({"id": "1", "revid": "2", "text": text}) + "\n" for text in escaped),
        "doc": "".join(f'<doc id="1" url="u" title="A">\nA\n\n{text}\n\n</doc>\n' for text in escaped),
        "xml": shop.dump(shop.page(f"Page: {number}", text) for number, text in enumerate(texts)),
    }[kind].encode()


KINDS = ["txt", "jsonl", "json", "doc", "xml"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_as_people_save_it(shop, kind):
    data = formatted(shop, kind, TEXTS)
    assert shop.read("clean", data) == TEXTS
    assert shop.read(f"A.{kind.upper()}", b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) == TEXTS
    assert shop.read(f"blank.{kind}", b"\n" + data.replace(b"\n", b"\n\n").rstrip()) == TEXTS
    assert shop.report["dropped"] == {}


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_files_are_read_and_cut_off_ones_named(shop, suffix):
    texts = shop.prose(600)
    data = PACKERS[suffix](formatted(shop, "jsonl", texts))
    assert shop.read(f"whole.{suffix.upper()}", data) == texts
    with pytest.raises(InputError, match=rf"cut\.{suffix}.* cut off or corrupt near byte \d"):
        shop.read(f"cut.{suffix}", data[: len(data) // 2])


def test_a_tar_cut_between_members_is_refused(shop):
    with pytest.raises(InputError, match="cut off"):
        shop.read("a.tar", tar({"a.txt": b"One.", "b.txt": b"Two."})[:1024])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("packed", ["plain", "one stream", "many streams"])
def test_ranges_give_each_document_once(shop, small_units, kind, packed):
    texts = shop.prose(400 if packed == "plain" else 2500)
    data = formatted(shop, kind, texts)
    if packed != "plain":
        step = len(data) if packed == "one stream" else 30_011
        data = b"".join(bz2.compress(data[start : start + step], 1) for start in range(0, len(data), step))
    assert shop.read("large", data, deduplicate=False) == texts
    assert len({name.split("/")[2][:5] for name in shop.store.names() if name.endswith(".parquet")}) > 1


def test_shares_partition_any_bytes():
    rng = random.Random(0)
    for _ in range(3000):
        data = b"".join(rng.choices([b"</p>", b"<", b"/p>", b"a"], k=rng.randint(1, 12)))
        edges = sorted({0, len(data), *(rng.randrange(len(data)) for _ in range(4))})
        size = rng.randint(1, 6)

        def blocks(start, end, data=data, size=size):
            return [data[at : min(at + size, end)] for at in range(start, end, size)]

        spans = itertools.pairwise(edges)
        shares = [Share(blocks(a, b), blocks(b, len(data)), b"</p>", a == 0) for a, b in spans]
        pieces = [b"".join(share) for share in shares]
        assert b"".join(pieces) == data
        assert sum(share.holds_the_end for share in shares) == 1
        assert all(
            p.endswith(b"</p>") or not p or s.holds_the_end for p, s in zip(pieces, shares, strict=True)
        )


def test_damage_anywhere_in_a_bzip2_file_is_noticed_or_harmless(shop):
    text = "\n".join(shop.prose(60)).encode()
    data = b"".join(bz2.compress(text[start : start + 2000]) for start in range(0, len(text), 2000))
    damaged = [data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :] for at in range(10, len(data), 3)]
    for copy in [*damaged, *(data[:-cut] for cut in range(1, 30))]:
        ranges = [(0, len(copy) // 2), (len(copy) // 2, len(copy))]
        try:
            blocks = [block for a, b in ranges for block in bzip2_range(io.BytesIO(copy), a, b, len(copy))]
        except OSError:
            continue
        assert b"".join(blocks) == text


def test_a_fault_in_a_later_range_names_its_line_and_keeps_the_finished_work(shop, small_units):
    lines = formatted(shop, "jsonl", shop.prose(400)).split(b"\n")
    lines[349] = lines[349][:30]
    with pytest.raises(InputError, match=r"bad\.jsonl, line 350: the line is not JSON"):
        shop.read("bad.jsonl", b"\n".join(lines))
    assert any(name.endswith("extract-00000.json") for name in shop.store.names())


def test_what_a_dump_leaves_out_is_counted(shop):
    empty = shop.page("Empty", "").replace('<text xml:space="preserve"></text>', '<text bytes="0" />')
    history = shop.page("H", "New.").replace("<revision>", "<revision><text>Old.</text></revision><revision>")
    pages = [
        empty,
        shop.page("R", "#WEITERLEITUNG [[A]]", '<ns>0</ns><redirect title="A" />'),
        shop.page("Old schema", "#WEITERLEITUNG [[A]]", ""),
        shop.page("Diskussion:A", "Chat.", ""),
        shop.page("Braces", "{{" * 50_000),
        shop.page("Orbit: A Story", "[[Datei:X|mini|B]]Ein Film.{{Beleg}}", ""),
        history,
    ]
    assert shop.read("d.xml", shop.dump(pages, {1: "Diskussion", 6: "Datei"})) == ["Ein Film.", "New."]
    assert shop.report["dropped"] == {"no text": 2, "redirect": 2, "other namespace": 1}
    assert (shop.report["documents_in"], shop.report["templates_dropped"]) == (7, {"beleg": 1})


def test_bad_dumps(shop):
    dump = shop.dump([shop.page("A", "One."), shop.page("B", "Two.")])
    bomb = '<!DOCTYPE mediawiki [<!ENTITY a "expanded">]>\n' + dump.replace("Two.", "&a;")
    for content, message in [
        (dump[:-40], r"line \d+: the dump is cut off"),
        (dump.removesuffix("</mediawiki>\n"), "cut off"),
        (dump.replace("<title>B</title>", "<title>B"), r"line \d+: the XML is corrupt"),
        (dump.replace("<page>", "<pxge>", 1), "corrupt"),
        (dump.encode().replace(b"Two.", b"\xff"), "line 26: the XML is corrupt"),
        (bomb, "never expanded"),
        (shop.dump([shop.page("Talk:A", "Chat.", "<ns>1</ns>")]), r"no articles .*other namespace: 1"),
    ]:
        with pytest.raises(InputError, match=message):
            shop.read("d.xml", content)


def test_records_past_the_limit_are_refused(shop, monkeypatch):
    monkeypatch.setattr("wordbreed.data.readers.base.RECORD_LIMIT", 1 << 20)
    for kind in ("jsonl", "xml"):
        with pytest.raises(InputError, match="over the limit of 1 MiB"):
            shop.read(f"a.{kind}", formatted(shop, kind, ["Short.", "word " * 700_000]))


def test_wikiextractor_expands_the_dumps_own_templates(shop):
    pages = [
        shop.page("Template:Pet", "a tame {{{1}}}", "<ns>10</ns>"),
        shop.page("A", "Bo is {{Pet|otter}} & more."),
    ]
    assert shop.read("d.xml", shop.dump(pages), engine="wikiextractor") == ["Bo is a tame otter & more."]
    assert shop.report["dropped"] == {"other namespace": 1}


def test_templates_are_found_in_any_range_or_file_of_their_own_wiki(shop, small_units):
    texts = shop.prose(200)
    pages = [
        shop.page(str(at), f"Ein {{{{Tier|{at}}}}} {{{{Fort}}}} hier. {text}")
        for at, text in enumerate(texts)
    ]
    pages.append(shop.page("Vorlage:Tier", "{{Zahm}} Otter {{{1}}}", "<ns>10</ns>"))
    second = [shop.page("Vorlage:Zahm", "zahmer", "<ns>10</ns>"), shop.page("Z", "Ende.")]
    for name, own in (("1.xml", pages), ("2.xml", second)):
        shop.write(f"de/{name}", shop.dump(own).replace("<mediawiki ", '<mediawiki xml:lang="de" '))
    other = shop.write("other.xml", shop.dump([shop.page("A", "A {{Tier|tame}} one.")]))
    expected = [f"Ein zahmer Otter {at} hier. {text}" for at, text in enumerate(texts)]
    assert shop.documents(shop.folder / "in/de", other) == [*expected, "Ende.", "A tame one."]
    assert (shop.record["language"], shop.report["templates_dropped"]) == ("de", {"fort": 200})
    assert "lost a template from their middle: 200" in "".join(describe(shop.record, None))
    assert not any("scratch" in name for name in shop.store.names())


def test_rcv1_in_folders_zips_and_a_tar(shop):
    assert shop.read("days/19960820/7newsML.xml", STORY.replace(b"\n", b"\r\n")) == [STORY_TEXT]
    day, codes = zipped({"7newsML.xml": STORY}), zipped({"topic_codes.txt": b"C11 Strategy"})
    shop.write("cd/19960820.ZIP", day)
    shop.write("cd/codes.zip", codes)
    assert shop.documents(shop.folder / "in/cd") == [STORY_TEXT]
    assert shop.report["skipped_files"] == {"notes on a collection": 1}
    assert shop.read("all.tar.xz", lzma.compress(tar({"topic_codes.txt": b"Hi.", "7newsML.xml": STORY}))) == [
        STORY_TEXT
    ]
    assert shop.read("cd.tar", tar({"codes.zip": codes, "19960820.zip": day})) == [STORY_TEXT]


def test_reuters_sgml(shop):
    for data in (SGML, SGML.replace(b"\n", b"\r"), b"\xef\xbb\xbf" + SGML.replace(b"\n", b"\r\n")):
        assert shop.read("reut2-000.SGM", data) == ["TIN <TN> UP\nTin rose in Zürich.\nLead fell."]
        assert shop.report["dropped"] == {"story without a body": 1}
    with pytest.raises(InputError, match=r"line 7: .* cut off"):
        shop.read("cut.sgm", SGML[:-20])


def test_parquet_and_named_fields(shop, small_units):
    texts, data = shop.prose(500), io.BytesIO()
    pq.write_table(pa.table({"id": range(501), "Body": [*texts, None]}), data, row_group_size=70)
    assert shop.read("a.parquet", data.getvalue(), text_field="body") == texts
    assert shop.report["dropped"] == {"no text": 1}
    assert shop.read("a.zip", zipped({"a.parquet": data.getvalue()}), text_field="Body") == texts
    for name, content in [("a.parquet", data.getvalue()), ("a.jsonl", '{"id": 1, "Body": "A."}')]:
        with pytest.raises(InputError, match=r"no field 'text'.*extract\.text_field.*id, Body"):
            shop.read(name, content)
    with pytest.raises(InputError, match="cut off or corrupt"):
        shop.read("cut.parquet", data.getvalue()[:-99])


@pytest.mark.parametrize("indent", [None, 1])
def test_json_arrays_of_any_length(shop, indent):
    texts = shop.prose(600)
    assert shop.read("a.json", json.dumps(texts, indent=indent)) == texts
    data = json.dumps([{"text": text} for text in texts], indent=indent)
    assert shop.read("records", data) == texts
    for cut in (data[:-1], data[:-20]):
        with pytest.raises(InputError, match=r"cut\.json, line [\d,]+: .* cut off"):
            shop.read("cut.json", cut)


def test_nested_fields(shop):
    records = [{"page": {"parts": [{"body": "One."}, {"body": "Two."}]}}, {"page": None}]
    data = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(records), data)
    for name, content in [("a.jsonl", "\n".join(map(json.dumps, records))), ("a.parquet", data.getvalue())]:
        assert shop.read(name, content, text_field="page.parts.body") == ["One.\nTwo."]
        assert shop.report["dropped"] == {"no text": 1}
        with pytest.raises(InputError, match=r"its own \(page\.parts\.body\)"):
            shop.read(name, content)


def test_cirrus_and_enterprise_dumps(shop):
    pages = [{"namespace": space, "title": "A", "text": "Alt.", "language": "de"} for space in (0, 2)]
    lines = [json.dumps(each) for page in pages for each in ({"index": {"_id": "1"}}, page)]
    assert shop.read("cirrus.json", "\n".join(lines)) == ["Alt."]
    assert (shop.record["language"], shop.report["dropped"]) == ("de", {"other namespace": 1})

    html = (
        '<p>Le <b>pont</b><sup class="mw-ref">[1]</sup> &amp; eau.</p><table><tr><td>Non</table><p>Fin.</p>'
    )
    bodies = [{"html": html, "wikitext": "Le [[Pont|pont]] de {{unité|3|m}}."}, {"html": html}]
    about = {"name": "A", "namespace": {"identifier": 0}, "in_language": {"identifier": "fr"}}
    data = "\n".join(json.dumps({**about, "article_body": body}) for body in bodies)
    assert shop.read("fr.ndjson", data) == ["Le pont de 3 m.", "Le pont & eau.\nFin."]
    assert shop.record["language"] == "fr"
    assert shop.read("fr.ndjson", data, text_field="article_body.html") == ["Le pont & eau.\nFin."]


@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_a_data_sets_folder_as_downloaded(shop, writer):
    table, data = pa.table({"text": ["Two."]}), io.BytesIO()
    with writer(data, table.schema) as arrow:
        arrow.write_table(table)
    shop.write("set/train/data-00000-of-00001.arrow", data.getvalue())
    shop.write("set/data/a.jsonl", '{"text": "One."}')
    shop.write("set/data/b.parquet", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    shop.write("set/dataset_dict.json", '{"splits": ["train"]}')
    shop.write("set/stats.json", '{\n "rows": 2\n}')
    assert shop.documents(shop.folder / "in/set") == ["One.", "Two."]
    assert sum(shop.report["skipped_files"].values()) == 3
    with pytest.raises(InputError, match="it is a Git LFS pointer"):
        shop.documents(shop.folder / "in/set/data/b.parquet")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_must_be_named(shop, encoding):
    data = "\n".join(TEXTS).encode(encoding)
    assert shop.read("a.txt", data, encoding=encoding) == TEXTS
    with pytest.raises(InputError, match=r"a\.txt, line \d: .*extract\.encoding"):
        shop.read("a.txt", data)


def test_xml_names_its_own_encoding(shop):
    for encoding in ("utf-16", "iso-8859-1"):
        dump = f'<?xml version="1.0" encoding="{encoding}"?>\n{formatted(shop, "xml", TEXTS).decode()}'
        assert shop.read("a.xml", dump.encode(encoding)) == TEXTS


def test_a_stray_nul_does_not_make_a_text_file_binary(shop):
    assert len(shop.read("a.txt", "\0\n".join(TEXTS))) == 2


def test_wrapped_text(shop):
    assert shop.read("a.txt", "One line\r\n  goes on.\r\n \r\n\r\nTwo.\r\n", wrapped=True) == [
        "One line goes on.",
        "Two.",
    ]


def test_folders_and_globs_mix_formats_and_count_what_they_skip(shop):
    shop.write("mix/a.txt", "One.")
    shop.write("mix/AA/wiki_00", formatted(shop, "doc", ["Two."]))
    for name, content in {
        "README.md": "Hi",
        "b.png": b"\x89PNG\0",
        "c.txt": "",
        ".hidden": "No",
        "d-index.txt": "6:1:A",
    }.items():
        shop.write(f"mix/{name}", content)
    assert shop.documents(shop.folder / "in/mix") == ["Two.", "One."]
    assert sum(shop.report["skipped_files"].values()) == 5
    assert shop.documents(shop.folder / "in/**/wiki_*") == ["Two."]


def test_bad_inputs_are_refused_by_the_plan(shop):
    for given, message in [
        (str(shop.folder / "absent*"), "does not exist"),
        (shop.write("empty.txt", ""), "is empty"),
        (shop.write("blank.gz", gzip.compress(b" \n")), "is empty"),
        (shop.write("a.png", b"\x89PNG\0"), "is not a MediaWiki dump"),
        (shop.write("a.csv", "id,text\n1,Hi"), "is not a MediaWiki dump.* it is a CSV table"),
        ("ftp://user:secret@127.0.0.1/a", "^ftp://127.0.0.1/a cannot be read"),
    ]:
        with pytest.raises(InputError, match=message):
            plan_documents([given], ExtractSettings())


def test_fingerprints_follow_bytes_not_names_or_times(shop):
    def marks(path, **extract):
        plan = plan_documents([str(path)], ExtractSettings(**extract))
        return plan.fingerprint(), plan.inputs_fingerprint

    path = shop.write("a/x.txt", "word " * 100_000)
    first, status = marks(shop.folder / "in/a"), os.stat(path)
    assert marks(shutil.copytree(shop.folder / "in/a", shop.folder / "b", copy_function=shutil.copy)) == first
    assert marks(path, deduplicate=False)[0] != first[0]
    assert marks(path, deduplicate=False)[1] == first[1]
    shop.write("a/x.txt", "word " * 61_803 + "ward " + "word " * 38_196)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not set(marks(path)) & set(first)


def test_real_collections(shop, real_data):
    assert len(shop.documents(real_data / "reuters21578", deduplicate=False)) == 19_043
    assert len(shop.documents(real_data / "dumps/enwiki-merged-*")) == 704
    for name in ("enwiki-2008-schema-0.3.xml", "greek-pages-articles.xml.bz2", "arabic-article.xml.bz2"):
        text = "\n".join(shop.documents(real_data / "dumps" / name))
        assert len(text) > 10_000
        assert not any(mark in text for mark in ("[[", "{{", "<ref", "==", "تصنيف:", "#REDIRECT"))
    for field in ("text", "article_body.html"):
        texts = shop.documents(real_data / "dumps/languages/enterprise-de-fr-pt.ndjson.gz", text_field=field)
        assert len(texts) == 6 and not any(mark in "".join(texts) for mark in ("[[", "{{", "<ref", "<p"))
    with pytest.raises(InputError, match="cut off"):
        shop.documents(real_data / "dumps/enwiki-2025-truncated.xml")
