function seconds = plot_profile(varargin)
%PLOT_PROFILE Draw the main nodes of several runs side by side, in the current axes.
%   nmt.plot_profile('cpu.json', 'gpu.json')
%
%   A run is a file or a struct from nmt.read_profile. The result has the bars' seconds, with a column for each run.
if nargin == 0
    error('nmt:usage', 'nmt.plot_profile needs at least one run');
end
runs = varargin;
for i = find(~cellfun(@isstruct, runs))
    runs{i} = nmt.read_profile(runs{i});
end
[names, seconds] = main_parts(runs{1});
for i = 2:numel(runs)
    [other_names, other_seconds] = main_parts(runs{i});
    if ~isequal(other_names, names)
        error('nmt:usage', '%s and %s are not both of training or both of translation', runs{1}.name, runs{i}.name);
    end
    seconds(:, i) = other_seconds;
end

barh(seconds, 'grouped');
set(gca, 'YTick', 1:numel(names), 'YTickLabel', names, 'YDir', 'reverse');
xlabel('seconds');
labels = cellfun(@(run, total) sprintf('%s (%.3g s)', run.name, total), runs, num2cell(sum(seconds, 1)), ...
    'UniformOutput', false);
legend(labels, 'Location', 'northoutside', 'Orientation', 'horizontal', 'Interpreter', 'none');
end

% OpenNMT charges the softmax to the generator, so only its sum with the criterion compares between all runs.
function [names, seconds] = main_parts(run)
of = @(path) sum([run.nodes(strcmp({run.nodes.path}, path)).seconds]);
if of('train') > 0
    total = of('train');
    output_layer = of('train.decoder.bwd.generator') + of('train.decoder.bwd.criterion');
    names = {'encoder.fwd', 'encoder.bwd', 'decoder.fwd', 'decoder.bwd', 'generator + criterion', 'other'};
    seconds = [of('train.encoder.fwd'); of('train.encoder.bwd'); of('train.decoder.fwd'); ...
        of('train.decoder.bwd') - output_layer; output_layer];
elseif of('translate') > 0
    total = of('translate');
    names = {'encoder', 'decoder', 'generator', 'search', 'other'};
    seconds = cellfun(@(name) of(['translate.' name]), names(1:end - 1))';
else
    error('nmt:usage', '%s has neither a node train nor a node translate', run.name);
end
seconds(end + 1) = max(total - sum(seconds), 0);
end
