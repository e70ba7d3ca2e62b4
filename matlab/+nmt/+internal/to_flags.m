function words = to_flags(pairs)
%TO_FLAGS Turn name-value pairs into the words of a command line.
if mod(numel(pairs), 2) ~= 0
    error('nmt:usage', 'the flags must come as pairs of a name and a value');
end
words = {};
for i = 1:2:numel(pairs)
    if ~ischar(pairs{i}) && ~isa(pairs{i}, 'string')
        error('nmt:usage', 'a flag''s name must be a text, not a %s', class(pairs{i}));
    end
    flag = ['-' char(pairs{i})];
    values = texts_of(pairs{i + 1}, flag);
    if numel(values) == 1
        words{end + 1} = ['-' flag '=' values{1}]; %#ok<AGROW> % In this form a value may begin with a hyphen.
    elseif ~isempty(values)
        words = [words, {flag}, values]; %#ok<AGROW>
    end
end
end

function texts = texts_of(value, flag)
if ischar(value) && size(value, 1) <= 1
    texts = {value};
elseif isa(value, 'string')
    texts = cellstr(value(:)');
elseif iscell(value)
    texts = cellfun(@(one) texts_of(one, flag), value(:)', 'UniformOutput', false);
    texts = [{}, texts{:}];
elseif islogical(value)
    texts = arrayfun(@mat2str, value(:)', 'UniformOutput', false);
elseif isnumeric(value) && isreal(value)
    texts = arrayfun(@(number) sprintf('%.15g', number), value(:)', 'UniformOutput', false);
else
    error('nmt:usage', '%s takes texts, numbers or logicals, not a %s', flag, class(value));
end
end
