% Trains a small and a larger model on nmt's sample, translates with one, and plots where each spent its time.
% It writes its files into the current folder.
package = fileparts(which('profile_and_plot'));
sample = fullfile(package, '..', 'data', 'sample');
corpus = {'train_src', fullfile(sample, 'train.en'), 'train_tgt', fullfile(sample, 'train.fr')};

for units = [64 128]
    name = sprintf('units_%d', units);
    nmt.train(corpus{:}, 'rnn_size', units, 'end_epoch', 3, 'save_model', name, 'overwrite', true, ...
        'profiler_output', [name '.json'], 'log_level', 'WARNING');
end

translations = nmt.translate('units_128', {'the cat sees a red apple .', 'the dog finds the bird .'});
fprintf('%s\n', translations{:});

nmt.plot_profile('units_64.json', 'units_128.json');
print('-dpng', 'profile.png');
