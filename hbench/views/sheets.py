from hbench.views.tables import ResultTable

Sheet = ResultTable
