from hypothesis import strategies as st

paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(tuple)
forests = st.lists(paths, min_size=1, max_size=12)
