# Tables, as scripts use them.

def runs():
    return table({"m": ["a", "b", "a"], "v": [1, 2, 3]})

def test_a_column_of_text_compares_by_element():
    t = runs()
    assert.eq(where(t["m"] == "a", t["v"], 0), [1, 0, 3])
    assert.eq(t.filter("a" != t["m"])["v"], [2])
    assert.eq(t[(t["m"] == "a") & (t["v"] > 1)]["v"], [3])
    assert.fails(lambda: 1 if t["m"] == "a" else 0, "neither true nor false")

def test_a_column_of_text_is_a_list():
    m = runs()["m"]
    assert.eq(type(m), "list")
    assert.true(m == ["a", "b", "a"] and ["a", "b", "a"] == m)
    assert.eq(",".join(sorted(set(["c"] + m))), "a,b,c")
    m.append("d")
    assert.eq(m.index("d"), 3)
    assert.eq(["a", "a"] == "a", False)
