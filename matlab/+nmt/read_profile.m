function profile = read_profile(path, varargin)
%READ_PROFILE Read a profile record, a log or a trace as a struct.
%   profile = nmt.read_profile('cpu.json')
%   profile = nmt.read_profile('train.log', 'epoch', 2)
%
%   The struct has the record's own fields, and these two:
%     name   the file's name, for a legend
%     nodes  the path and the seconds of each node of the last whole epoch, as in 'train.encoder.fwd'
[output, delete_output] = nmt.internal.temporary_file(); %#ok<ASGLU>
path = char(path);
if strncmp(path, '-', 1)
    path = ['./' path];
end
flags = nmt.internal.to_flags([{'format', 'json', 'output', output}, varargin]);
nmt.internal.run_program('nmt-profile', [{'export', path}, flags]);
profile = jsondecode(nmt.internal.read_text(output));
[~, profile.name] = fileparts(path);

epochs = nmt.internal.as_cells(profile.epochs);
if isempty(epochs)
    error('nmt:failure', '%s has no profile. Train with -profiler', path);
end
whole = find(cellfun(@(epoch) epoch.share == 1, epochs), 1, 'last');
if isempty(whole)
    whole = numel(epochs);
end
profile.nodes = flatten(epochs{whole}.tree, '');
end

function rows = flatten(nodes, parent)
rows = struct('path', {}, 'seconds', {});
for node = nmt.internal.as_cells(nodes)
    path = [parent node{1}.name];
    rows(end + 1) = struct('path', path, 'seconds', node{1}.seconds); %#ok<AGROW>
    if isfield(node{1}, 'children')
        rows = [rows, flatten(node{1}.children, [path '.'])]; %#ok<AGROW>
    end
end
end
