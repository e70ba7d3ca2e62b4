function train(varargin)
%TRAIN Train a model. The arguments are nmt-train's flags as name-value pairs.
%   nmt.train('train_src', 'train.en', 'train_tgt', 'train.de', 'save_model', 'en-de')
%
%   A value is a text, a number or a logical, or for a flag that takes several, a cell array or a vector. The log
%   goes to the command window. A failure is an error with the identifier nmt:usage or nmt:failure.
nmt.internal.run_program('nmt-train', nmt.internal.to_flags(varargin));
end
