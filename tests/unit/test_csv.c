#include "binding.h"

#define TABLE "real y[N]; int n[N];"
#define CLEAN "y: 1.5 -0.25; n: 3 1200"

static const char *const saved_tables[] = {
    "name,y,n\nAnn,1.5,3\nBob,-0.25,1200\n",
    "\xEF\xBB\xBFy,n\r\n1.5,3\r\n-0.25,1200",
    "y,n\r1.5,3\r-0.25,1200\r",
    "y\tn\n1.5\t3\n-0.25\t1200\n\t\n",
    "y;n\n1,5;3\n-0,25;1200\n;\n",
    "y;n\n1.5;3\n-0.25;1200\n",
    "sep=;\ny;n;note\n1,500;3;a, b\n-0,250;1200;1.5\n",
    "y,n\n\"1,5\",3\n\"-0,25\",1200\n",
    "\"\",\"y\",\"n\"\n\"1\",\" 1.5\",\"3\"\n\"2\",\"-0.25\",\"1200\"\n",
    "y\tn\n1\t1.5\t3\n2\t-0.25\t1200\n",
    "\"y\",\"n\"\n\"4\",1.5,3\n\"9\",-0.25,1200\n",
    "  Y , N_ , n\xC2\xA0\n  1.5 , 0, 3.0\n\n   \n -25e-2 , 0, 1.2E3 \n\n",
    "Trial of 2024; y\n\nExported,2024-01-02\ny,n\n1.5,3\n-0.25,1200\n",
    "Trial,,\n,,\n,outcome,\nid,y,n\n1,1.5,3\n2,-0.25,1200\n",
    "# y, n, and \"more\ny,n\n1.5,3\n## 9,9\n# a note, too\n#note\n-0.25,1200\n",
    "# made by NumPy\n# y,n\n1.5,3\n-0.25,1200\n",
    "#,y,n\n1,1.5,3\n2,-0.25,1200\n",
    "\t# indented\n\ty,n\n\t1.5,3\n\t# 9\n\t-0.25,1200\n",
    "y,n,,\nid,note,y,n\n1,a,1.5,3\n2,b,-0.25,1200\n",
    "Year,2024\ny,n\n1.5,3\n-0.25,1200\n",
    "y n\n1.5 3\n-0.25 1200\n",
    "# y n\n1.500000e+00 3.000000e+00\n-2.500000e-01 1.200000e+03\n# the end\n",
    "Both y and n, in 2024\n    y      n\n  1.5 \t    3  \r\n-0.25   1200\n",
    "\"a b\" \"y\" \"n\"\n\"1\" \"5\\\" pipe  x\" 1.5 3\n\"2\" \"\" -0.25 1200\n",
    "y n\n7 1,5 3\n9 -0,25 1200\n",
    "y\tn\tsite of y\n1.5\t3\tNew York City\n-0.25\t1200\tRio de Janeiro\n",
    "y,n\n1.500,3.000\n-0.250,1200.000\n",
    "y,n,\n1.5,3\n-0.25,1200\n",
    "y,n\n1.5,3,\n-0.25,1200,\n",
    "note,y,n,note\n\"two\n# lines, \"\"quoted\"\"\",1.5,3,5\" pipe\n\"#2\",-0.25,1200,\xFF\n",
};

START_TEST(tables_as_people_save_them_read_alike) {
    write_file("t.csv", saved_tables[_i]);
    expect(TABLE, "data = t.csv", CLEAN);
    expect("real X[N][K];", "[data]\nX = @t.csv:y, n", "X: 1.5 3 -0.25 1200");
}
END_TEST

static const char *const saved_matrices[] = {
    "1.5,2\n3,4\n",
    "a,b\n1.5,2\n3,4\n",
    "yes,no\n1.5,2\n3,4\n",
    "1,5;2\n3;4\n",
    "A title, with; marks\n\na\tb\n1.5\t2\n3\t4\n",
    "A title\n1.5,2\n3,4\n",
    "\"\",\"V1\",\"V2\"\n\"1\",1.5,2\n\"2\",3,4\n",
    "V1\tV2\nr1\t1.5\t2\nr2\t3\t4\n",
    ",0,1\n0,1.5,2\n1,3,4\n",
    "\t1.5,2\n\t3,4\n",
    "1.5,2\t\n3,4\t\n",
    "A title\n,0,1\n0,1.5,2\n1,3,4\n",
    "A title\n\nand more\n\nand more\n1,5;2\n3;4\n",
    ",2019,2020\nnorth,1.5,2\nsouth,3,4\n",
    "\"\",\"2019\",\"2020\"\n\"1\",1.5,2\n\"2\",3,4\n",
    "\"2019\",\"2020\"\n1.5,2\n3,4\n",
    "\"1.5\",\"2\"\n\"3\",\"4\"\n",
    "\"1,5\",\"2,0\"\n3,4\n",
    "Unnamed: 0,a,b\n0,1.5,2\n1,3,4\n",
    "(a),$b\n1.5,2\n3,4\n",
    "1.5e+00 2.0e+00\n3.0e+00 4.0e+00\n",
    "# a b\n 1.5  2\n 3    4\n",
    "A title,\n,\n1.5,2\n3,4\n",
    "Trial of 2024\n\ta\tb\nrow 7\t1.5\t2\nrow 9\t3\t4\n",
    "Data\n\"\"\t\"2019\"\t\"2020\"\n\"1\"\t1.5\t2\n\"2\"\t3\t4\n",
    "Three word title\n1.5 2\n3 4\n",
    "\"a\" \"b\"\n1.5 2\n3 4\n",
    "\"2019\" \"2020\"\n\"7\" 1.5 2\n\"9\" 3 4\n",
    "a b\n1 1.5 2\n2 3 4\n",
    ",2019,2020\n7,1.5,2\n3,3,4\n",
    "a,b\n1.5,2\n3,4\n,\n",
    "# a,b\n1.5,2,\n3,4,\n",
};

START_TEST(matrices_as_people_save_them_read_alike) {
    write_file("t.csv", saved_matrices[_i]);
    expect("real X[N][2];", "[data]\nX = @t.csv", "X: 1.5 2 3 4");
}
END_TEST

#define BY_NAME "data = t.csv"
#define WHOLE "[data]\nX = @t.csv"
#define MATRIX "real X[N][K];"
#define NAMES_OR_VALUES "!t.csv:1: the numbers in this row may be the columns' names, or values"

static const struct {
    const char *fields, *settings, *file, *expected;
} cases[] = {
    {"real y[N];", BY_NAME, "y\n1,5\n\n2\n", "y: 1.5 2"},
    {"real kid_score[N];", BY_NAME, "Kid Score\n1\n", "kid_score: 1"},
    {"real y[N], Y[N] DEFAULT(0);", BY_NAME, "y\n1\n", "y: 1; Y: 0"},
    {"bool b[N];", BY_NAME, "b\nTRUE\nfalse\n1\n", "b: 1 0 1"},
    {"real s, v[K] DEFAULT(7);", BY_NAME, "K,s\n2,0.5\n", "s: 0.5; v: 7 7"},
    {"real y[N];", BY_NAME, "N,y\n5,1\n6,2\n", "y: 1 2"},
    {"real x[N], y[N] MISSING;", BY_NAME, "x,y\n1,\n,\n2,NA\n3,4\n", "x: 1 2 3; y: nan nan 4"},
    {"real y[N] MISSING;", BY_NAME, "y\n1\n\"\"\n2\n\n", "y: 1 nan 2"},
    {"real y[N];", BY_NAME, "kind,y\ntotal,1\npart,2\ntotal,3\n", "y: 1 2 3"},
    {"bool X[N][K];", WHOLE, "TRUE,FALSE\nFALSE,FALSE\n", "X: 1 0 0 0"},
    {"real X[N];", WHOLE, "1,2,3\n", "X: 1 2 3"},
    {"real X[N][K];", WHOLE, "x\n1\n2\n", "X: 1 2"},
    {"real X[N][2] MISSING;", WHOLE, "NA,NA\n3,4\n", "X: nan nan 3 4"},
    {"int farm[N] CATEGORY(G);", BY_NAME, "Farm,\nid,farm\n1,b\n2,a\n", "farm: 1 0"},
    {"real X[N][2] MISSING;", WHOLE, "a,b\n,5\n1,4\n", "X: nan 5 1 4"},
    {"real y[N];", BY_NAME, "x\ty\n1,5\t1.234\n2,5\t0.5\n", "y: 1.234 0.5"},
    {"real no[N];", BY_NAME, "No.\n1\n", "no: 1"},
    {TABLE, BY_NAME, "y,n\n", "y:; n:"},
    {TABLE, BY_NAME, "# y n\n", "y:; n:"},
    {"real X[N][K], v[K] DEFAULT(1);", WHOLE, "a,b\n", "X:; v: 1 1"},
    {"real y[N];", BY_NAME, "\"y\"\n\"1\" 1.5\n\"2\" 2\n", "y: 1.5 2"},
    {"real X[N];", WHOLE, "\"x\"\n\"1\" 1.5\n\"2\" 2\n", "X: 1.5 2"},
    {"int g[N] CATEGORY(G);", BY_NAME, "\"g\"\n\"1\" \"b c\"\n\"2\" \"a\"\n", "g: 1 0"},
    {"int g[N] CATEGORY(G);", BY_NAME, "g\nb c\na d\n", "g: 1 0"},
    {"int g[N] CATEGORY(G);", BY_NAME, "g,y\n\"NA\",NA\n\"EU\",2\n", "g: 1 0"},
    {"int g[N] CATEGORY(G);", BY_NAME, "g,y\n\"NA\",1\nNA,\"NA\"\n",
     "!t.csv:3: a label of g is 'NA'"},
    {"int g[N] CATEGORY(G);", BY_NAME, "g,y\n\"NA\",\"1\"\n", "!cannot be missing"},
    {"real y[N] MISSING;", BY_NAME, "y\n#N/A\n# a note\n2\n", "y: nan 2"},

    // Plain numbers are values.
    {MATRIX, WHOLE, "1,2,3\n4,5,6\n", "X: 1 2 3 4 5 6"},
    {MATRIX, WHOLE, "0,1,2\n3,4,5\n6,7,8\n", "X: 0 1 2 3 4 5 6 7 8"},
    {MATRIX, WHOLE, "1,2\n10,20\n300,400\n", "X: 1 2 10 20 300 400"},
    {MATRIX, WHOLE, "1,0\n0.5,0.25\n", "X: 1 0 0.5 0.25"},
    {MATRIX, WHOLE, "1.0,2.0\n2.0,0.5\n3.0,0.25\n", "X: 1 2 2 0.5 3 0.25"},
    {"real X[N];", WHOLE, "1\n2.5\n3.5\n", "X: 1 2.5 3.5"},
    {"real X[N];", WHOLE, "0\n1\n2\n", "X: 0 1 2"},
    {"real X[N][2];", WHOLE, "1,0.5\n2,0.5\n3,0.5\n", "X: 1 0.5 2 0.5 3 0.5"},

    // Titles, and row names that can be nothing else.
    {MATRIX, WHOLE, "Harvests 2024\na b c\n1.5 2 3\n", "X: 1.5 2 3"},
    {MATRIX, WHOLE, "Harvests 2024\n1.5 2 3\n", "X: 1.5 2 3"},
    {MATRIX, WHOLE, "Year,2024,\na,b,c\n1.5,2,3\n", "X: 1.5 2 3"},
    {MATRIX, WHOLE, "Trial; first arm\n1,5;2;3\n2,5;4;5\n", "X: 1.5 2 3 2.5 4 5"},
    {MATRIX, WHOLE, "a;b\n1;1,5;2\n2;3;4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, "a\tb\n4\t1.5\t2\n9\t3\t4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, "a b\nr1 1.5 2\nr2 3 4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, " a b\n0 1.5 2\n1 3 4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, "\"a\",\"b\"\n\"1\",1.5,2\n\"2\",3,4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, ",,a,b\n1,1,1.5,2\n1,2,3,4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, ",Unnamed: 0,a,b\n0,0,1.5,2\n1,1,3,4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, "a,b\n1,2\n1.5,2.5\n", "X: 1 2 1.5 2.5"},
    {MATRIX, WHOLE, "< 0.1 2\n3 4\n", "!t.csv:"},
    {MATRIX, WHOLE ":index=yes", "north,1,2\nPart B\nsouth,3,4\n", "!t.csv:2: this row has 1 cell"},
    {TABLE, BY_NAME, " y n note\n0 1.5 3 \n1 2.5 4 \n", "!write NA for an empty cell"},
    {TABLE, BY_NAME, "\"y\" \"note\" \"n\"\n\"1\" 1.5  3\n", "!write NA for an empty cell"},
    {TABLE, BY_NAME, " y  n\n10  3\n", "y: 10; n: 3"},
    {MATRIX, WHOLE, "north,7\nsouth,7,8\n", "!t.csv:1:"},
    {MATRIX, WHOLE, "a,b\n-1,5,2\n3,5,4\n", "!t.csv:2: this row has 3 cells"},
    {TABLE, BY_NAME, "\"y\",\"n\"\n\"a\",1,5\n", "!t.csv:2: this row has 3 cells"},

    // Two readings, and the ways to say which.
    {MATRIX, WHOLE, "Harvest data\n1 1.5 2\n2 3 4\n", "!t.csv:2: the first column may be an index"},
    {MATRIX, WHOLE, "  Harvest data\n1 1.5 2\n2 3 4\n", "!the first column may be an index"},
    {MATRIX, WHOLE, "Trial; first arm\n1;7;2\n2;3;4\n", "!the first column may be an index"},
    {MATRIX, WHOLE ":index=no", "Harvest data\n1 1.5 2\n2 3 4\n", "X: 1 1.5 2 2 3 4"},
    {"real X[N][3];", WHOLE, "Harvest data\n1 1.5 2\n2 3 4\n", "X: 1 1.5 2 2 3 4"},
    {MATRIX, WHOLE ":index=yes", "a,b\n1,1.5,2\n2,3,4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE, "\"4\" 1.5 2\n\"9\" 3 4\n", "!the first column may be an index"},
    {MATRIX, WHOLE, "v,v\n1,2\n1.5,2.5\n", "!t.csv:2: the numbers in this row may be"},
    {MATRIX, WHOLE, ",v,v\n,1,2\n0,1.5,2\n1,3.5,4\n", "X: 1.5 2 3.5 4"},
    {MATRIX, WHOLE, "2019,2020\n1.5,2\n", NAMES_OR_VALUES},
    {MATRIX, WHOLE, "2019 2020\n7 2\n3 3\n", NAMES_OR_VALUES},
    {MATRIX, WHOLE, "2020,2019\n1.5,2\n", NAMES_OR_VALUES},
    {MATRIX, WHOLE, "v,v\n2019,2020\n1.5,2\n", "!t.csv:2: the numbers in this row may be"},
    {MATRIX, WHOLE ":header=yes", "v,v\n2019,2020\n1.5,2\n", "X: 1.5 2"},
    {MATRIX, WHOLE, "from,to\n2019,2020\n1990,2000.5\n", "X: 2019 2020 1990 2000.5"},
    {MATRIX, WHOLE, "0,1,2\n7,2,5\n", NAMES_OR_VALUES},
    {MATRIX, WHOLE, "0.1,0.5\n1.2345,2.125\n0.3333,1e-3\n", NAMES_OR_VALUES},
    {MATRIX, WHOLE, "id,1,2\n0,5,2\n1,3,4\n", NAMES_OR_VALUES},
    {"real X[N];", WHOLE, "0\n1.5\n3.0\n", NAMES_OR_VALUES},
    {MATRIX, WHOLE ":header=yes", "2019,2020\n1.5,2\n", "X: 1.5 2"},
    {MATRIX, WHOLE ":header=no", "2019,2020\n1.5,2\n", "X: 2019 2020 1.5 2"},
    {MATRIX, WHOLE, "0,1.5\n1,2.5\n", "!t.csv:1: the first column may be an index"},
    {MATRIX, WHOLE, "id,a\n1,7\n2,7\n3,7\n", "!t.csv:2: the first column may be an index"},
    {MATRIX, WHOLE, "site,a\nnorth,7\nsouth,7\n", "!say which with @FILE:index=yes or index=no"},
    {MATRIX, WHOLE, "a b\n3 1.5 2\n7 3 4\n", "!the first column may be an index"},
    {MATRIX, WHOLE ":index=yes", "a b\n3 1.5 2\n7 3 4\n", "X: 1.5 2 3 4"},
    {MATRIX, WHOLE ":index=yes", "0,1.5\n1,2.5\n", "X: 1.5 2.5"},
    {MATRIX, WHOLE ":index=no", "0,1.5\n1,2.5\n", "X: 0 1.5 1 2.5"},
    {MATRIX, WHOLE ":header=yes", "id,2019\n0,1.5\n1,2.5\n",
     "!@FILE:header=yes,index=yes or index=no"},
    {MATRIX, WHOLE ":header=yes, index=yes", "id,2019\n0,1.5\n1,2.5\n", "X: 1.5 2.5"},
    {MATRIX, WHOLE ":header=1", "1\n", "!run.ini:4: write header= or index= with yes or no"},
    {MATRIX, WHOLE, "\"V1\"\n7,5\n2,25\n",
     "!t.csv:2: these may be two columns, or one with decimal"},
    {"real X[N];", WHOLE, "1\n2\n3,4\n", "!t.csv:3: this row has 2 cells"},
    {MATRIX, WHOLE, "7,5\n2,05\n", "!two columns, or one with decimal commas"},
    {MATRIX, WHOLE ":V1", "\"V1\"\n7,5\n2,25\n", "X: 7.5 2.25"},
    {MATRIX, WHOLE ":header=no", "Title\n7,5\n2,25\n", "X: 7 5 2 25"},
    {MATRIX, WHOLE, "a,b\n1.5,2\n,\n7,4\n", "!t.csv:3: this row may be spacing or missing"},
    {"real y[N];", BY_NAME, "g,y\na,1\n# 2,1.5\n", "!t.csv:3: this line may be a comment or a row"},
    {"real y[N];", BY_NAME, "g,y\na,1\n\"# 2\",1.5\n## 3,2\n", "y: 1 1.5"},
    {"int g[N] CATEGORY(G);", BY_NAME, "g\na\n# 2\n", "!may be a comment or a row"},

    {TABLE, BY_NAME, "1,2\ny,n\n3,4\n",
     "!t.csv:1: this row looks like values, but the header is on line 2"},
    {TABLE, BY_NAME, "y,n\n1,2\n\ny,n,note\n3,4,a\n", "!t.csv:2: this row looks like values"},
    {"real X[N];", WHOLE, "\u22121\n2\n", "!t.csv:1: X[0] is '\u22121'"},
    {"real X[N];", WHOLE, "\uFF11\n2\n", "!t.csv:1: X[0] is '\uFF11'"},
    {"real X[N];", WHOLE, "\u00A31\n2\n", "!t.csv:1: X[0] is '\u00A31'"},
    {"real X[N];", WHOLE, "(0.25)\n2\n", "!t.csv:1: X[0] is '(0.25)'"},
    {"real X[N];", WHOLE, "< 0.1\n2\n", "!t.csv:1: X[0] is '< 0.1'"},
    {"real X[N] MISSING;", WHOLE, ".\n2\n", "!t.csv:1: X[0] is '.'"},
    {"real v[K] DEFAULT(0);", BY_NAME, "K\n1.000\n", "!t.csv:2: K is 1.000, but a size is"},
    {"real X[N][K] MISSING;", WHOLE, ",2019,2020\n0,1,2\n",
     "!t.csv:1: this row may be a header above row names"},
    {"real y[N];", BY_NAME, "x\ty\n1,5\t1.234\n2,5\t950\n",
     "!t.csv:2: 1.234 may have a decimal mark"},
    {"real y[N];", BY_NAME, "x;y\n1.5;1,234\n", "!t.csv:2: '1,234' may have a decimal mark"},
    {"int g[N] CATEGORY(G);", BY_NAME, "g,y\na,1\ng,y\nb,2\n",
     "!t.csv:3: this row repeats the header"},
    {"real y[N];", BY_NAME, "x,y\na,1\nSum,1\nMean,1\n",
     "!t.csv:4: the last row looks like a total"},
    {"real X[N];", WHOLE, "7,5\n2,5\n", "!with decimal commas, write @FILE:COLUMN"},
    {"bool b[N];", BY_NAME, "b\nT\n", "!write TRUE, FALSE, 1 or 0"},
    {TABLE, BY_NAME, "", "!t.csv: the file is empty"},
    {TABLE, BY_NAME, "\n \n", "!t.csv: the file has no rows"},
    {TABLE, BY_NAME, "y,n\n1,2\n3\n", "!t.csv:3: this row has 1 cell, but line 1 has 2"},
    {TABLE, BY_NAME, "y,n\n1,5,2\n2,5,3\n",
     "!t.csv:2: this row has 3 cells, but line 1 has 2; a value that holds a comma"},
    {TABLE, BY_NAME, "y,n,note\n1,2,\n1,5,2,\n", "!t.csv:3: this row has 4 cells"},
    {TABLE, BY_NAME, "y,n\n1,2,\n3,4,5\n", "!t.csv:3: this row has a value in column 3"},
    {TABLE, BY_NAME, "y,n\n1,2\n\"3,4\n5,6\n",
     "!t.csv:3: a quote that opens in this row is not closed"},
    {TABLE, BY_NAME, "a,y,n\n\"p,1,2\nq,3,4\n\"r\",5,6\n", "!t.csv:2: a quote that opens"},
    {TABLE, BY_NAME, "\"y,n\n1,2\n", "!t.csv:1: a quote that opens"},
    {TABLE, BY_NAME, "a,y,n\n\"p\nq\",1,2\nr,x,4\n",
     "!t.csv:4: y[1] is 'x', which is not a number"},
    {TABLE, BY_NAME, "y,n\nkg,count\n1,2\n", "!t.csv:2: y[0] is 'kg'"},
    {TABLE, BY_NAME, "y,n\n,2\n", "!t.csv:2: y[0] is empty; give a number, or mark y MISSING"},
    {TABLE, BY_NAME,
     "y,n\n\xE2\x88\x92"
     "1,2\n",
     "!a typeset minus"},
    {TABLE, BY_NAME, "y,n,y\n1,2,3\n", "!t.csv:1: 2 columns are named y"},
    {TABLE, BY_NAME, "y,m\n1,2\n", "!the nearest name in 't.csv' is 'm'"},
    {TABLE, BY_NAME, "y,n\n1,\"1,200\"\n",
     "!t.csv:2: '1,200' may have a decimal mark or a thousands"},
    {TABLE, BY_NAME, "y;n\n1;12.000\n", "!t.csv:2: 12.000 may have a decimal mark or a thousands"},
    {TABLE, BY_NAME, "y;n\n1,5;2\n3;12.000\n", "!t.csv:2: '1,5' has a comma, but 12.000 on line 3"},
    {TABLE, BY_NAME, "y;n\n1.5;12.000\n", "!t.csv:2: n[0] is 12.000, which may have a thousands"},
    {"real X[N][K];", WHOLE, "#DIV/0!,2\n3,4\n", "!t.csv:1: this line may be a comment or a row"},
    {TABLE, BY_NAME, "y;n\n1.234,5;2\n", "!without thousands separators"},
    {TABLE, BY_NAME, "id,y,n\n#1,1,2\n", "!t.csv:2: this line may be a comment or a row"},
    {TABLE, BY_NAME, "id,y,n\na,1,2\nb,1,2\nTotal,2,4\n",
     "!t.csv:4: the last row looks like a total"},
    {TABLE, BY_NAME, "\xFF\xFEy", "!save it as UTF-8"},
    {"real y[N] MISSING;", BY_NAME, "y\n1\n\n2\n", "!t.csv:3: this row may be spacing or missing"},
    {"real y[N] MISSING;", BY_NAME, "x,y\n1,1\n,\n",
     "!t.csv:3: this row may be spacing or missing"},
    {"real y[N] LOWER(0);", BY_NAME, "y\n1\n\n-2.50\n",
     "!t.csv:4: y[1] is -2.50, but it must be at least 0 (m.cl:2)"},
    {"real y;", BY_NAME, "y\n1\n2\n",
     "!t.csv:1: y has 2 values, but the model declares one number"},
    {"real X[N];", WHOLE, "1,2\n3,4\n", "!X has 2 by 2 values, but the model declares X[N]"},
    {"real X[N][K];", WHOLE, "1,2x\n3,4\n", "!t.csv:1: X[0][1] is '2x'"},
    {"int X[N] CATEGORY(G);", WHOLE, "a\nb\n", "!write @FILE:COLUMN"},
    {"real X[N][K];", WHOLE ":age,hieght", "age,height\n1,2\n",
     "!run.ini:4: 't.csv' has nothing named 'hieght'; did you mean 'height'?"},
};

START_TEST(a_file_gives_its_values_or_the_cause) {
    write_file("t.csv", cases[_i].file);
    expect(cases[_i].fields, cases[_i].settings, cases[_i].expected);
}
END_TEST

START_TEST(a_row_may_be_far_longer_than_a_configuration_line) {
    Text text = {.arena = arena};
    for (int i = 0; i < 100000; i++)
        text_printf(&text, "%d%c", i + 1, i % 50000 == 49999 ? '\n' : ',');
    write_file("t.csv", text.chars);
    assert_ok(bind_data("int X[N][K];", WHOLE));
    ck_assert_uint_eq(model_size(&model, "K")->value, 50000);
    ck_assert_int_eq(((const int32_t *)bound)[99999], 100000);
}
END_TEST

static const char *pick(uint64_t *state, const char *a, const char *b) {
    return next_uniform(state) < 0.5 ? a : b;
}

START_TEST(random_doubles_survive_every_dialect) {
    uint64_t state = (uint64_t)_i;
    double values[300];
    const char *delimiter = (const char *[]){",", ";", "\t", "  "}[_i / 2];
    bool has_decimal_comma = _i % 2;
    Text text = {.arena = arena};
    text_printf(&text, "note%sy\n", delimiter);
    for (size_t i = 0; i < LENGTH(values); i++) {
        values[i] = (next_uniform(&state) - 0.5) * (i % 2 ? 1e-9 : 1e4);
        char *number = arena_printf(arena, err, "%.17g", values[i]);
        if (has_decimal_comma)
            *strchr(number, '.') = ',';
        const char *quote = has_decimal_comma && *delimiter == ',' ? "\"" : pick(&state, "\"", " ");
        text_printf(&text, "%s%s%s%s%s", pick(&state, *delimiter == ' ' ? "a" : "", "\"a,;\t\n\""),
                    delimiter, quote, number, quote);
        text_printf(&text, "%s", pick(&state, "\r\n", "\n\n"));
    }
    write_file("t.csv", text.chars);
    assert_ok(bind_data("real y[300];", BY_NAME "\n[device]\nprecision = double"));
    for (size_t i = 0; i < LENGTH(values); i++)
        ck_assert_double_eq(((const double *)bound)[i], values[i]);
}
END_TEST

// Under the sanitizers, this finds overruns.
START_TEST(scrambled_files_are_read_or_refused) {
    static const char *const pieces[] = {"y",  "n",  "1",  "2.5", ",",  ",", ";",
                                         "\t", "\n", "\n", "\r",  "\"", "#", " "};
    uint64_t state = 3;
    int read_count = 0;
    for (int trial = 0; trial < 300; trial++) {
        Text text = {.arena = arena};
        text_printf(&text, "%s", pick(&state, "y,n\n", ""));
        for (int i = 0; i <= trial % 16; i++)
            text_printf(&text, "%s", pieces[(size_t)(next_uniform(&state) * 1e6) % LENGTH(pieces)]);
        write_file("t.csv", text.chars);
        bool ok = trial % 3 ? bind_data(TABLE, BY_NAME) : bind_data("real X[N][K];", WHOLE);
        ck_assert_msg(ok || (err->status == STATUS_BAD_INPUT), "%s", err->message);
        read_count += ok;
    }
    ck_assert_int_gt(read_count, 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, tables_as_people_save_them_read_alike, 0, LENGTH(saved_tables));
    tcase_add_loop_test(tests, matrices_as_people_save_them_read_alike, 0, LENGTH(saved_matrices));
    tcase_add_loop_test(tests, a_file_gives_its_values_or_the_cause, 0, LENGTH(cases));
    tcase_add_test(tests, a_row_may_be_far_longer_than_a_configuration_line);
    tcase_add_loop_test(tests, random_doubles_survive_every_dialect, 0, 8);
    tcase_add_test(tests, scrambled_files_are_read_or_refused);
}
