"""Files as NumPy, pandas, R and netCDF write them, read back from the result's /constant_data."""

import gzip
import io
import json
import shutil
import subprocess
import zipfile

import h5py
import numpy as np
import pytest


def trial_over(fields, outcome="real x;"):
    return f"""
        #include <simrun/trial.h>
        typedef struct {{ {fields} }} Data;
        typedef struct {{ {outcome} }} Outcome;
        void trial(Outcome *o, global const Data *d, Context *c) {{}}
    """


def read(simrun, fields, *settings, **options):
    quick = ("trial.trials=2", "trial.bins=0", "device.precision=double")
    return simrun.model(trial_over(fields), *settings, *quick, **options)


def read_each(simrun, files, shape, marks=""):
    """One run reads every file, each into a field of its own."""
    fields = " ".join(f"real v{k}{shape} {marks};" for k in range(len(files)))
    run = read(simrun, fields, *(f"data.v{k}=@{name}" for k, name in enumerate(files)))
    return {name: run[f"constant_data/v{k}"] for k, name in enumerate(files)}


def refusal(simrun, fields, *settings):
    return read(simrun, fields, *settings, status=2).stderr


def random_values(rng, dtype, shape):
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(limits.min, limits.max, shape, dtype.name, endpoint=True).astype(dtype)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-7, 4, shape)
    return (values > 0 if dtype.kind == "b" else values).astype(dtype)


def test_npy_of_every_plain_type_and_order(simrun):
    rng = np.random.default_rng(1)
    codes = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
    types = [np.dtype(order + code) for code in codes for order in "<>"] + [np.dtype("g")]
    arrays = {}
    for k, dtype in enumerate(types):
        for order in "CF":
            arrays[f"{k}{order}.npy"] = np.asarray(
                random_values(rng, dtype, (2, 3, 4)), order=order
            )
    for k, (name, array) in enumerate(arrays.items()):
        with (gzip.open if k % 5 == 0 else open)(simrun.folder / name, "wb") as file:
            np.lib.format.write_array(file, array, version=(k % 3 + 1, 0))
    for name, values in read_each(simrun, list(arrays), "[A][B][C]").items():
        np.testing.assert_array_equal(values, arrays[name].astype(float), name)


def test_npy_of_labels_one_number_or_none(simrun):
    np.save(simrun.folder / "u.npy", np.array(["Öland", "NA", "b"], ">U6"))
    np.save(simrun.folder / "s.npy", np.array([b"b", b"NA", b"b"]))
    np.save(simrun.folder / "one.npy", 2.5)
    np.save(simrun.folder / "none.npy", np.zeros((0, 4)))
    fields = "int u[N] CATEGORY(G), s[N] CATEGORY(G); real one, none[M][K], e[G] DEFAULT(0);"
    run = read(simrun, fields, *(f"data.{name}=@{name}.npy" for name in ("u", "s", "one", "none")))
    assert [label.decode() for label in run["constant_data/G"]] == ["NA", "b", "Öland"]
    assert run["constant_data/u"].tolist() == [2, 0, 1]
    assert run["constant_data/s"].tolist() == [1, 0, 1]
    assert run["constant_data/one"] == 2.5
    assert run["constant_data/none"].shape == (0, 4)


def saved(save, *arrays):
    stream = io.BytesIO()
    save(stream, *arrays)
    return stream.getvalue()


def zipped(stream, name):
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, "")


TEXT = gzip.compress(b"1.5\n" * 1000)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", saved(np.save, np.ones(3, complex)), "holds complex numbers"),
        ("a.npy", saved(np.save, np.array([None])), "holds Python objects"),
        ("a.npy", saved(np.save, np.ones(3, "M8[s]")), "holds dates"),
        ("a.npy", saved(np.save, np.ones(3, "f4,f4")), "has named fields"),
        ("a.npy", saved(np.save, np.ones(3))[:-1], "cut short"),
        ("a.npy", saved(np.save, np.ones(3)) * 2, "more follows the first array"),
        ("a.npz", saved(np.savez, np.ones(3)), "a NumPy archive (npz)"),
        ("a.xlsx", saved(zipped, "xl/workbook.xml"), "save the sheet as CSV"),
        ("a.parquet", b"PAR1\x15\x04", "a Parquet file"),
        ("a.nc", b"CDF\x02\0\0\0\0", "classic netCDF (netCDF-3)"),
        ("a.rds", gzip.compress(b"X\n\0\0\0\3"), "an R object"),
        ("a.csv.gz", TEXT[:-10], "gzip file is cut short or damaged"),
        ("a.csv.gz", TEXT[:-8] + b"\0" * 8, "gzip file is cut short or damaged"),
        ("a.csv.gz", gzip.compress(b"\n" * 10**6) * 4000, "expands past the limit of 200 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(simrun, name, content, message):
    (simrun.folder / name).write_bytes(content)
    assert message in refusal(simrun, "real y[N];", f"data.y=@{name}")


X = np.random.default_rng(2).normal(size=(12, 3)).round(6)


def test_matrices_from_numpy(simrun):
    np.savetxt(simrun.folder / "plain.txt", X)
    np.savetxt(simrun.folder / "headed.txt.gz", X, header="a b c", footer="all of it")
    np.savetxt(simrun.folder / "aligned.dat", X, "%12.6f", header="a b c", comments="")
    (simrun.folder / "a.json.gz").write_bytes(gzip.compress(json.dumps(X.tolist()).encode()))
    files = ["plain.txt", "headed.txt.gz", "headed.txt.gz:a,b,c", "aligned.dat", "a.json.gz"]
    for name, values in read_each(simrun, files, "[N][K]").items():
        np.testing.assert_array_equal(values, X, name)


def test_matrices_from_pandas(simrun):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X, columns=["b", "a", "c"])
    shuffled = frame.set_axis(np.random.default_rng(3).permutation(12))
    frame.to_json(simrun.folder / "frame.json")
    shuffled.to_json(simrun.folder / "shuffled.json.gz")
    simrun.write("sorted.json", json.dumps(json.loads(frame.to_json()), sort_keys=True))
    shuffled.set_axis([2019, 2020, 2021], axis=1).to_csv(simrun.folder / "years.csv.gz")
    frame.to_csv(simrun.folder / "spaces.txt", sep=" ")
    pd.DataFrame(X).to_csv(simrun.folder / "bare.csv", index=False)
    files = ["frame.json", "shuffled.json.gz", "sorted.json:b,a,c", "years.csv.gz", "spaces.txt"]
    for name, values in read_each(simrun, [*files, "bare.csv:header=yes"], "[N][K]").items():
        np.testing.assert_array_equal(values, X, name)


def test_pandas_json_by_rows_is_not_transposed(simrun):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(X, columns=["b", "a", "c"])
    for orient, message in [("index", "may be rows or columns"), ("records", "list of records")]:
        frame.to_json(simrun.folder / "a.json", orient=orient)
        assert message in refusal(simrun, "real X[N][K];", "data.X=@a.json")
    frame.T.to_json(simrun.folder / "a.json")
    run = read(simrun, "real X[N][K];", "data.X=@a.json:0,1")
    np.testing.assert_array_equal(run["constant_data/X"], X[:2].T)


def test_columns_from_pandas_json(simrun):
    pd = pytest.importorskip("pandas")
    y = np.where(X[:, 0] > 1, np.nan, X[:, 0])
    dates = pd.date_range("2024-01-01", periods=12).astype("int64")
    pd.DataFrame({"v0": y, "other": "a"}).to_json(simrun.folder / "frame.json", indent=1)
    pd.Series(y).to_json(simrun.folder / "series.json")
    pd.Series(y, dates).to_json(simrun.folder / "dated.json")
    pd.Series(y, list("lkjihgfedcba")).to_json(simrun.folder / "named.json")
    files = ["frame.json", "frame.json:v0", "series.json", "dated.json", "named.json"]
    for name, values in read_each(simrun, files, "[N]", "MISSING").items():
        np.testing.assert_array_equal(values, y, name)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_tables_from_r(simrun):
    np.savetxt(simrun.folder / "x.txt", X)
    script = """
        x <- read.table("x.txt")
        write.table(x, "names.txt"); write.table(x, "bare.txt", row.names = FALSE)
        write.table(x, "unquoted.txt", quote = FALSE); write.table(x, "comma.txt", dec = ",")
        write.table(x, "values.txt", row.names = FALSE, col.names = FALSE)
        write.table(cbind(note = 'a "b" c', x), "noted.txt")
    """
    subprocess.run(["Rscript", "-e", script], cwd=simrun.folder, check=True)
    files = ["names.txt", "bare.txt", "unquoted.txt:index=yes", "comma.txt", "values.txt"]
    for name, values in read_each(simrun, [*files, "noted.txt:V1,V2,V3"], "[N][K]").items():
        np.testing.assert_array_equal(values, X, name)
    np.testing.assert_array_equal(read_each(simrun, ["unquoted.txt"], "[N][3]")["unquoted.txt"], X)
    assert "may be an index" in refusal(simrun, "real X[N][K];", "data.X=@unquoted.txt")


NAN = np.nan
ENCODED = [
    ("i2", [2, -9999, 5], {"_FillValue": np.int16(-9999)}, [2, NAN, 5]),
    ("f4", [2, -999.9, 5], {"missing_value": -999.9}, [2, NAN, 5]),
    ("f8", [2, -999.9, 5], {"missing_value": np.float32(-999.9)}, [2, NAN, 5]),
    ("i4", [-1, -2, 5], {"missing_value": [-1, -2]}, [NAN, NAN, 5]),
    ("i4", [-1, -2, 5], {"missing_value": "-2", "_FillValue": -1}, [NAN, NAN, 5]),
    ("i2", [2, 5, 9], {"scale_factor": 0.25, "add_offset": 1, "_FillValue": 9}, [1.5, 2.25, NAN]),
    ("f4", [2, 5, 9], {"add_offset": [0.5]}, [2.5, 5.5, 9.5]),
    ("i2", [150, 0, -100], {"scale_factor": np.float32(0.01)}, [1.5, 0, -1]),
    ("i1", [-56, -1, 5], {"_Unsigned": "true", "_FillValue": np.int8(-1)}, [200, NAN, 5]),
    ("u1", [200, 255, 5], {"_Unsigned": np.bytes_("false")}, [-56, -1, 5]),
    ("f4", [2, 9.9692099683868690e36, 5], {}, [2, NAN, 5]),
    ("i2", [2, -32767, 5], {}, [2, NAN, 5]),
    ("i2", [2, -32767, 5], {"_FillValue": 5}, [2, -32767, NAN]),
    ("u4", [2, 2**32 - 1, 5], {}, [2, NAN, 5]),
    ("i8", [2, 2 - 2**63, 5], {}, [2, NAN, 5]),
    ("u1", [2, 255, 5], {}, [2, 255, 5]),
]


def test_netcdf_values_are_masked_and_unpacked(simrun):
    with h5py.File(simrun.folder / "a.nc", "w") as file:
        file.attrs["_NCProperties"] = np.bytes_("version=2")
        for k, (dtype, stored, attributes, _) in enumerate(ENCODED):
            file.create_dataset(f"v{k}", data=np.array(stored, dtype)).attrs.update(attributes)
    with h5py.File(simrun.folder / "plain.h5", "w") as file:
        file["y"] = np.uint16([2, 65535, 5])
    files = [f"a.nc:v{k}" for k in range(len(ENCODED))]
    *values, plain = read_each(simrun, [*files, "plain.h5:y"], "[N]", "MISSING").values()
    np.testing.assert_array_equal(values, [case[-1] for case in ENCODED])
    assert plain.tolist() == [2, 65535, 5]
    assert "mark y MISSING" in refusal(simrun, "real y[N];", "data.y=@a.nc:v0")


def test_netcdf_is_read_as_xarray_reads_it(simrun):
    xr = pytest.importorskip("xarray")
    pytest.importorskip("h5netcdf")
    rng = np.random.default_rng(4)
    dataset = xr.Dataset()
    for k, dtype in enumerate(["i1", "u1", "i2", "u2", "i4", "f4", "f8"]):
        dataset[f"v{k}"] = ("N", np.where(rng.random(30) < 0.2, NAN, rng.uniform(5, 10, 30)))
        dataset[f"v{k}"].encoding = {
            "dtype": dtype,
            "scale_factor": rng.uniform(0.1, 1),
            "add_offset": rng.uniform(0, 5),
            "_FillValue": 127,
        }
    dataset.to_netcdf(simrun.folder / "a.nc", engine="h5netcdf")
    expected = xr.load_dataset(simrun.folder / "a.nc", engine="h5netcdf")
    files = [f"a.nc:{name}" for name in dataset]
    for name, values in zip(
        dataset, read_each(simrun, files, "[N]", "MISSING").values(), strict=True
    ):
        np.testing.assert_allclose(values, expected[name], 1e-7)


def test_labels_spelt_along_an_axis_of_characters(simrun):
    labels = np.array([b"south", "Öl".encode(), b"south"], "S7")
    with h5py.File(simrun.folder / "a.nc", "w") as file:
        file["site"] = labels.view("S1").reshape(3, 7)
        file["grade"] = np.array([b"b", b"a", b"a"])
    fields = "int site[N] CATEGORY(G), grade[N] CATEGORY(H);"
    run = read(simrun, fields, "model.data=a.nc")
    assert json.loads(run.attrs["labels_of_site"]) == ["south", "Öl"]
    assert run["constant_data/site"].tolist() == [0, 1, 0]
    assert run["constant_data/grade"].tolist() == [1, 0, 0]


def test_labels_come_back_from_any_axis_of_a_result(simrun):
    source = trial_over("int site[N] CATEGORY(G);", "real by[G];")
    first = simrun.model(source, "data.site=north,south,east", "trial.trials=2")
    with h5py.File(first.path, "r+") as file:
        file.attrs.pop("labels_of_site", None)
    again = simrun.model(source, f"model.data={first.path}", "trial.trials=2")
    assert again["mean/G"].tolist() == [b"east", b"north", b"south"]


def test_labels_come_back_without_an_axis_and_after_a_merge(simrun):
    simrun.write("sites.csv", 'site,y\n"NA",1\n"Öland",2\n"10",3\n')
    source = trial_over("int site[N] CATEGORY(G);")
    runs = [
        simrun.model(source, "model.data=sites.csv", "trial.trials=2", f"run.seed={seed}").path
        for seed in (1, 2)
    ]
    simrun("merge", "-o", "merged.h5", *runs)
    other = trial_over("int place[N] CATEGORY(PLACES);", "real by[PLACES];")
    for path in (runs[0], "merged.h5"):
        again = simrun.model(other, f"data.place=@{path}:site", "trial.trials=2")
        assert [label.decode() for label in again["mean/PLACES"]] == ["10", "NA", "Öland"]
        assert again["constant_data/place"].tolist() == [1, 2, 0]
