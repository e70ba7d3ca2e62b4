function cells = as_cells(list)
%AS_CELLS Return a list from jsondecode as a row of cells. It comes as a struct array if its objects have the same keys.
if ~iscell(list)
    list = num2cell(list);
end
cells = list(:)';
end
