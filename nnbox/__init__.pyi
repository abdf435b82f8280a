# Every public name. `__init__.py` reads this list, and imports each name when it is first used.
# docs/scripts/declarations.py adds the names of registered functions.

from .analysis.classes import confusion as confusion, roc as roc
from .analysis.fitting import regression as regression
from .analysis.scores import metrics as metrics
from .analysis.surface import errsurf as errsurf
from .api.autoencoder import Autoencoder as Autoencoder
from .api.callables import (
    crossentropy as crossentropy,
    divideblock as divideblock,
    divideind as divideind,
    divideint as divideint,
    dividerand as dividerand,
    dividetrain as dividetrain,
    fillunknowns as fillunknowns,
    fixunknowns as fixunknowns,
    initcon as initcon,
    initglorot as initglorot,
    inithe as inithe,
    initlay as initlay,
    initlvq as initlvq,
    initnormal as initnormal,
    initnw as initnw,
    initsompc as initsompc,
    inituniform as inituniform,
    initwb as initwb,
    initzero as initzero,
    learncon as learncon,
    learngd as learngd,
    learngdm as learngdm,
    learnh as learnh,
    learnhd as learnhd,
    learnis as learnis,
    learnk as learnk,
    learnlv1 as learnlv1,
    learnlv2 as learnlv2,
    learnos as learnos,
    learnp as learnp,
    learnpn as learnpn,
    learnsom as learnsom,
    learnsomb as learnsomb,
    learnwh as learnwh,
    lvqoutputs as lvqoutputs,
    mae as mae,
    mapminmax as mapminmax,
    mapstd as mapstd,
    midpoint as midpoint,
    mse as mse,
    msesparse as msesparse,
    processpca as processpca,
    randnc as randnc,
    randnr as randnr,
    randsmall as randsmall,
    removeconstantrows as removeconstantrows,
    removerows as removerows,
    sae as sae,
    sse as sse,
    trainadam as trainadam,
    trainb as trainb,
    trainbfg as trainbfg,
    trainbr as trainbr,
    trainbu as trainbu,
    trainbuwb as trainbuwb,
    trainc as trainc,
    traincgb as traincgb,
    traincgf as traincgf,
    traincgp as traincgp,
    traingd as traingd,
    traingda as traingda,
    traingdm as traingdm,
    traingdx as traingdx,
    trainlm as trainlm,
    trainoss as trainoss,
    trainr as trainr,
    trainrp as trainrp,
    trainru as trainru,
    trains as trains,
    trainscg as trainscg,
    trainsgd as trainsgd,
)
from .api.forecasting import forecast as forecast
from .api.inside import gradient as gradient, importance as importance, inputJacobian as inputJacobian
from .api.joining import combine as combine, connect as connect, stack as stack
from .api.loops import adddelay as adddelay, closeloop as closeloop, openloop as openloop, removedelay as removedelay
from .api.network import Network as Network, network as network
from .api.series import preparets as preparets
from .api.verbs import (
    activations as activations,
    adapt as adapt,
    configure as configure,
    diagnose as diagnose,
    init as init,
    load as load,
    perform as perform,
    revert as revert,
    sim as sim,
    train as train,
    unconfigure as unconfigure,
)
from .api.weight_vector import formwb as formwb, getwb as getwb, separatewb as separatewb, setwb as setwb
from .apps.launch import nctool as nctool, nftool as nftool, nnstart as nnstart, nprtool as nprtool, ntstool as ntstool
from .base.errors import FileFormatError as FileFormatError, NNBoxError as NNBoxError, NNBoxWarning as NNBoxWarning
from .base.registry import listFunctions as listFunctions
from .base.stream import rand as rand, randi as randi, randn as randn, randperm as randperm, rands as rands, rng as rng
from .compat.arrays import (
    combvec as combvec,
    concur as concur,
    meanabs as meanabs,
    meansqr as meansqr,
    nncorr as nncorr,
    sumabs as sumabs,
    sumsqr as sumsqr,
)
from .compat.classic import newcf as newcf, newff as newff, newlin as newlin, newp as newp
from .compat.names import (
    dividevec as dividevec,
    dlogsig as dlogsig,
    dposlin as dposlin,
    dpurelin as dpurelin,
    dradbas as dradbas,
    dsatlin as dsatlin,
    dsatlins as dsatlins,
    dtansig as dtansig,
    dtribas as dtribas,
    formx as formx,
    getx as getx,
    isconfigured as isconfigured,
    msereg as msereg,
    nntwarn as nntwarn,
    noloop as noloop,
    plotperf as plotperf,
    postreg as postreg,
    setdemorandstream as setdemorandstream,
    setx as setx,
    sp2narx as sp2narx,
)
from .compat.networks import (
    newdtdnn as newdtdnn,
    newelm as newelm,
    newfftd as newfftd,
    newfit as newfit,
    newlrn as newlrn,
    newnarx as newnarx,
    newnarxsp as newnarxsp,
    newpr as newpr,
)
from .compat.scaling import (
    postmnmx as postmnmx,
    poststd as poststd,
    premnmx as premnmx,
    prepca as prepca,
    prestd as prestd,
    tramnmx as tramnmx,
    trapca as trapca,
    trastd as trastd,
)
from .data.arrays import (
    catsamples as catsamples,
    fromnndata as fromnndata,
    gadd as gadd,
    gdivide as gdivide,
    getsamples as getsamples,
    gmultiply as gmultiply,
    gsubtract as gsubtract,
    ind2vec as ind2vec,
    minmax as minmax,
    normc as normc,
    normr as normr,
    tonndata as tonndata,
    vec2ind as vec2ind,
)
from .data.cells import Cell as Cell, cell as cell, cell2mat as cell2mat, con2seq as con2seq, seq2con as seq2con
from .data.literals import mat as mat
from .data.pixels import columns2images as columns2images, images2columns as images2columns
from .data.slicing import (
    catelements as catelements,
    catsignals as catsignals,
    cattimesteps as cattimesteps,
    extendts as extendts,
    getelements as getelements,
    getsignals as getsignals,
    gettimesteps as gettimesteps,
    gnegate as gnegate,
    gsqrt as gsqrt,
    nndata as nndata,
    nnsize as nnsize,
    numelements as numelements,
    numsamples as numsamples,
    numsignals as numsignals,
    numtimesteps as numtimesteps,
    setelements as setelements,
    setsamples as setsamples,
    setsignals as setsignals,
    settimesteps as settimesteps,
    tapdelay as tapdelay,
)
from .datasets.digits import (
    digit_dataset as digit_dataset,
    loadDigits as loadDigits,
    mnist_dataset as mnist_dataset,
    mnist_files as mnist_files,
)
from .datasets.examples import (
    bodyfat_dataset as bodyfat_dataset,
    cancer_dataset as cancer_dataset,
    iris_dataset as iris_dataset,
    series_dataset as series_dataset,
    simpleclass_dataset as simpleclass_dataset,
    simplecluster_dataset as simplecluster_dataset,
    simplefit_dataset as simplefit_dataset,
    simplenar_dataset as simplenar_dataset,
    simplenarx_dataset as simplenarx_dataset,
    simpleseries_dataset as simpleseries_dataset,
    wine_dataset as wine_dataset,
)
from .datasets.folders import readImages as readImages
from .datasets.idx import (
    loadMNISTdata as loadMNISTdata,
    loadMNISTImages as loadMNISTImages,
    loadMNISTLabels as loadMNISTLabels,
    saveMNISTdata as saveMNISTdata,
)
from .datasets.pictures import (
    digitFromPicture as digitFromPicture,
    graythresh as graythresh,
    gridFeatures as gridFeatures,
    imbinarize as imbinarize,
    imresize as imresize,
)
from .datasets.tables import readTable as readTable
from .diagram.viewing import view as view
from .export.equations import equations as equations
from .export.onnx import exportONNX as exportONNX
from .export.source_files import genFunction as genFunction
from .functions.netinput import netprod as netprod, netsum as netsum
from .functions.performance import performFunction as performFunction
from .functions.topology import (
    boxdist as boxdist,
    gridtop as gridtop,
    hextop as hextop,
    linkdist as linkdist,
    randtop as randtop,
    tritop as tritop,
)
from .functions.transfer import (
    compet as compet,
    elliot2sig as elliot2sig,
    elliotsig as elliotsig,
    elu as elu,
    exp as exp,
    hardlim as hardlim,
    hardlims as hardlims,
    logsig as logsig,
    netinv as netinv,
    poslin as poslin,
    purelin as purelin,
    radbas as radbas,
    radbasn as radbasn,
    satlin as satlin,
    satlins as satlins,
    softmax as softmax,
    tansig as tansig,
    transferFunction as transferFunction,
    tribas as tribas,
)
from .functions.weight import (
    convwf as convwf,
    dist as dist,
    dotprod as dotprod,
    identity as identity,
    mandist as mandist,
    negdist as negdist,
    normprod as normprod,
    scalprod as scalprod,
)
from .matlab.reader import loadmat as loadmat
from .optim.problem import Step as Step, trainFunction as trainFunction
from .plots.classes import plotconfusion as plotconfusion, plotroc as plotroc
from .plots.fitting import ploterrhist as ploterrhist, plotfit as plotfit, plotregression as plotregression
from .plots.hinton import hintonw as hintonw, hintonwb as hintonwb
from .plots.history import plotperform as plotperform, plottrainstate as plottrainstate
from .plots.images import (
    plotimages as plotimages,
    plotmisread as plotmisread,
    plotsample as plotsample,
    plotweightimages as plotweightimages,
)
from .plots.influence import plotimportance as plotimportance, plotprofile as plotprofile
from .plots.maps import (
    plotsomhits as plotsomhits,
    plotsomnc as plotsomnc,
    plotsomnd as plotsomnd,
    plotsomplanes as plotsomplanes,
    plotsomtop as plotsomtop,
)
from .plots.regions import plotpc as plotpc, plotpv as plotpv
from .plots.responses import plotneurons as plotneurons
from .plots.series import (
    ploterrcorr as ploterrcorr,
    plotforecast as plotforecast,
    plotinerrcorr as plotinerrcorr,
    plotresponse as plotresponse,
)
from .plots.surface import plotep as plotep, plotes as plotes
from .plots.vectors import plotsom as plotsom, plotsompos as plotsompos, plotv as plotv, plotvec as plotvec
from .plots.weights import plotwb as plotwb
from .presets.autoencoders import (
    decode as decode,
    encode as encode,
    plotWeights as plotWeights,
    predict as predict,
    trainAutoencoder as trainAutoencoder,
    trainSoftmaxLayer as trainSoftmaxLayer,
)
from .presets.competitive import (
    competlayer as competlayer,
    lvqnet as lvqnet,
    newc as newc,
    newlvq as newlvq,
    newsom as newsom,
    selforgmap as selforgmap,
)
from .presets.dynamic import (
    distdelaynet as distdelaynet,
    elmannet as elmannet,
    layrecnet as layrecnet,
    narnet as narnet,
    narxnet as narxnet,
    timedelaynet as timedelaynet,
)
from .presets.hopfield import newhop as newhop
from .presets.linear import (
    linearlayer as linearlayer,
    maxlinlr as maxlinlr,
    newlind as newlind,
    perceptron as perceptron,
)
from .presets.radial import newgrnn as newgrnn, newpnn as newpnn, newrb as newrb, newrbe as newrbe
from .presets.static import (
    cascadeforwardnet as cascadeforwardnet,
    feedforwardnet as feedforwardnet,
    fitnet as fitnet,
    patternnet as patternnet,
)
from .selection.bands import interval as interval
from .selection.best_of import trainBest as trainBest
from .selection.committee import fit as fit
from .selection.folds import crossval as crossval
from .selection.forecasting import fitSeries as fitSeries
from .storage.saving import save as save
from .training.record import TrainingRecord as TrainingRecord, joinRecords as joinRecords
from .window.live import nntraintool as nntraintool
from .wiring.building import wire as wire

__version__: str
