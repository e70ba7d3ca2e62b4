function [translations, details] = translate(model, texts, varargin)
%TRANSLATE Translate a cell array of texts.
%   translations = nmt.translate('en-de', {'A dog runs.', 'A cat sleeps.'}, 'beam_size', 3)
%
%   The model is a file or a run's prefix, and further arguments are nmt-translate's flags as name-value pairs. The
%   result has the shape of the texts. DETAILS has a struct for each, with its hypotheses, their scores and confidences,
%   and any notices.
if ischar(texts) && size(texts, 1) <= 1
    texts = {texts};
elseif ischar(texts) || isa(texts, 'string')
    texts = cellstr(texts);
end
if ~iscellstr(texts)
    error('nmt:usage', 'nmt.translate takes a cell array of texts');
end

% Requests in JSON keep a text with line ends in one piece.
[requests, delete_requests] = nmt.internal.temporary_file(); %#ok<ASGLU>
[answers, delete_answers] = nmt.internal.temporary_file(); %#ok<ASGLU>
file = fopen(requests, 'w', 'n', 'UTF-8');
for i = 1:numel(texts)
    fprintf(file, '%s\n', jsonencode(struct('text', texts{i})));
end
fclose(file);
own = {'model', model, 'src', requests, 'output', answers, 'input_format', 'jsonl'};
if ~any(cellfun(@(name) isequal(name, 'log_level'), varargin(1:2:end)))
    own = [own, {'log_level', 'WARNING'}];
end
nmt.internal.run_program('nmt-translate', nmt.internal.to_flags([own, varargin]));

lines = strsplit(nmt.internal.read_text(answers), newline);
details = reshape(cellfun(@jsondecode, lines(1:numel(texts)), 'UniformOutput', false), size(texts));
translations = cellfun(@best_text, details, 'UniformOutput', false);
end

function text = best_text(answer)
hypotheses = nmt.internal.as_cells(answer.hypotheses);
text = hypotheses{1}.text;
end
